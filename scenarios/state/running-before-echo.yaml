about: A hook runs before the prompt is inserted, and the echo comes last of the acceptance.
protocol: 2
steps:
  - expect: session/prompt
  - accept: [running]
  - wait: 100ms
  - accept: [response, echo]
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: TURN-ANSWER
  - completes: prompt/any-order
