format: 1
known: []
judged:
  - init/never-answered
  - session/new-never-answered
  - turn/tool-silent-for-20-minutes
