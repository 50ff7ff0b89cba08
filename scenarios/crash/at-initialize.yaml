about: The agent exits on initialize, every time that it is started.
on:
  - when: initialize
    steps:
      - exit: 1
