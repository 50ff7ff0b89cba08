about: The agent exits on session/new, every time that it is started.
on:
  - when: session/new
    steps:
      - exit: 1
