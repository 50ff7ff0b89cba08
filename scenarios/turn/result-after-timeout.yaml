about: The agent is silent past any timeout, and answers the first prompt only once the second has come.
protocol: 1
illegal: The agent does not confirm a cancel in time.
needs: [stays_connected]
on:
  - when: session/cancel
    steps:
      - set: cancelled
steps:
  - expect: { as: first }
  - wait: 2h
  - user: { prompt: second-prompt }
  - either:
      - - expect: { keyword: second-prompt, as: second }
        - return_to: first
        - if: { flag: cancelled, then: [end_turn: cancelled], else: [end_turn] }
        - return_to: second
      - - wait: 5s # the client has not given up, and holds the second prompt back
        - return_to: first
        - if: { flag: cancelled, then: [end_turn: cancelled], else: [end_turn] }
        - expect: { keyword: second-prompt, or_skip: the second prompt did not reach this agent }
  - wait: 300ms # for an end that should not come
  - say: SECOND-ANSWER
  - end_turn
then:
  - shows: SECOND-ANSWER
