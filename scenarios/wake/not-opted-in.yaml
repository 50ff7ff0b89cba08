about: A client that did not opt in gets a wake anyway, as it would any unknown notification.
protocol: 1
needs: [no_wake]
steps:
  - expect: session/prompt
  - wake
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: TURN-ANSWER
  - completes: turn/ends
