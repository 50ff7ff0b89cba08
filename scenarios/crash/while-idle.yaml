about: The agent exits between two turns, and the user prompts again.
needs: [stays_connected]
on:
  - when: session/prompt
    steps:
      - if:
          flag: crashed # an agent that is started again behaves
          then: [respond]
          else:
            - set: crashed
            - say: FIRST-ANSWER
            - end_turn
            - wait: 200ms # for the client to finish its turn
            - user_once_gone: { prompt: second-prompt }
            - exit: 0
