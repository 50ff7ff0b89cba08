about: The response and the whole turn arrive in one read, so a waiter that the response sets up is too late.
protocol: 2
steps:
  - expect: session/prompt
  - together:
      - accept: [response, echo, running]
      - say: TURN-ANSWER
      - end_turn
then:
  - shows: TURN-ANSWER
  - completes: prompt/any-order
