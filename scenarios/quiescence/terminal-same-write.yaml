about: The boundary, the result and the terminal frame arrive in one read.
agent:
  quiescence: terminal
steps:
  - expect: session/prompt
  - together: [end_turn]
