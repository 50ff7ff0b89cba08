about: The turn stops with cancelled, which the user did not ask for.
steps:
  - expect: session/prompt
  - say: PLAIN-ANSWER
  - end_turn: cancelled
then:
  - completes: prompt/accepts-stop-reasons
