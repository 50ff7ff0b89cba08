about: The agent logs more than a pipe holds before it answers initialize.
params:
  size: { count: 300000 }
steps:
  - expect: initialize
  - stderr: "Error: not one, only a log line\n${pad.size}\n"
  - respond
