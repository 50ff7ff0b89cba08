about: A state that no client knows comes in the middle of the turn.
protocol: 2
steps:
  - expect: session/prompt
  - state: _reviewing
  - wait: 400ms # for an end that should not come
  - state: running
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: TURN-ANSWER
  - completes: state/unrecognised-not-idle
