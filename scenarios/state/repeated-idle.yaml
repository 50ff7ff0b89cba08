about: The last turn's idle is repeated between the response and `running`.
protocol: 2
steps:
  - expect: session/prompt
  - accept: [echo, response]
  - state: { state: idle, patch: { stopReason: end_turn } }
  - wait: 400ms # for an end that should not come
  - accept: [running]
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: TURN-ANSWER
  - completes: state/repeats-idempotent
