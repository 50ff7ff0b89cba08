about: The agent is silent for two hours, and answers the first prompt only once the user has sent a second.
protocol: 1
needs: [stays_connected]
agent:
  dialect: claude-agent-acp # it takes a prompt during a turn
on:
  - when: session/cancel
    steps: []
steps:
  - expect: { as: first }
  - if: # a client may start another agent for the second prompt
      flag: begun
      then: [say: SECOND-ANSWER, end_turn]
      else:
        - set: begun
        - say: "Working. "
        - wait: 2h
        - user: { prompt: second-prompt }
        - either:
            - - expect: { keyword: second-prompt, as: second }
              - return_to: first
              - end_turn
              - return_to: second
              - wait: 300ms # for an end that should not come
              - say: SECOND-ANSWER
              - end_turn
            - - wait: 500ms # the client holds the prompt, or has refused it
              - end_turn
              - optional:
                  - expect: { keyword: second-prompt }
                  - say: SECOND-ANSWER
                  - end_turn
then:
  - shows: SECOND-ANSWER
