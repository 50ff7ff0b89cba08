about: The agent writes half a megabyte to stderr, and exits mid-turn.
on:
  - when: session/prompt
    steps:
      - if:
          flag: crashed # an agent that is started again behaves
          then: [respond]
          else:
            - set: crashed
            - stderr: "${pad.524288}\n"
            - exit: 1
