about: The agent exits at once, every time that it is started.
steps:
  - exit: 1
