about: The agent is killed in the middle of its answer.
on:
  - when: session/prompt
    steps:
      - if:
          flag: crashed # an agent that is started again behaves
          then: [respond]
          else:
            - set: crashed
            - say: PLAIN-ANSWER # as in the control turn, so that only the ending differs
            - die_by: SIGKILL
