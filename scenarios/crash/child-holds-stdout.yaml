about: The agent is killed mid-turn, and a child of its keeps stdout open.
on:
  - when: session/prompt
    steps:
      - if:
          flag: crashed # an agent that is started again behaves
          then: [respond]
          else:
            - set: crashed
            - say: PLAIN-ANSWER
            - fork
            - die_by: SIGKILL
