about: The agent exits with code 1 on reading the prompt.
on:
  - when: session/prompt
    steps:
      - if:
          flag: crashed # an agent that is started again behaves
          then: [respond]
          else:
            - set: crashed
            - exit: 1
