about: The agent exits with code 0 in the middle of its answer.
on:
  - when: session/prompt
    steps:
      - if:
          flag: crashed # an agent that is started again behaves
          then: [respond]
          else:
            - set: crashed
            - say: PLAIN-ANSWER
            - exit: 0
