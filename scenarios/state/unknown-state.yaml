about: The state `unknown` comes in the middle of the turn.
protocol: 2
steps:
  - expect: session/prompt
  - state: unknown
  - wait: 400ms # for an end that should not come
  - state: running
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: TURN-ANSWER
  - completes: state/unrecognised-not-idle
