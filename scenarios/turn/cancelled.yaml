about: The turn stops with cancelled, which the user did not ask for.
steps:
  - expect: session/prompt
  - say: PLAIN-ANSWER # as in the control turn, so that only the ending differs
  - end_turn: cancelled
then:
  - completes: prompt/accepts-stop-reasons
