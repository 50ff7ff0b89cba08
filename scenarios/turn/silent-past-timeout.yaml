about: The agent is silent, and answers the first prompt only once the user has sent a second. Set `quiet` to outlast your own timeout.
protocol: 1
needs: [stays_connected]
params:
  quiet: { duration: 500ms }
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
        - wait: ${quiet}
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
