about: The whole turn, its idle included, comes before the prompt's response.
protocol: 2
steps:
  - expect: session/prompt
  - accept: [echo, running]
  - say: TURN-ANSWER
  - end_turn
  - wait: 100ms
  - accept: [response]
then:
  - shows: TURN-ANSWER
  - completes: prompt/any-order
