about: The agent closes stdout mid-turn, and keeps running.
on:
  - when: session/prompt
    steps:
      - if:
          flag: crashed # an agent that is started again behaves
          then: [respond]
          else:
            - set: crashed
            - say: PLAIN-ANSWER
            - close_stdout
