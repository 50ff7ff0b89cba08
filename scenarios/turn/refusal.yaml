about: The turn stops with refusal.
steps:
  - expect: session/prompt
  - say: PLAIN-ANSWER # as in the control turn, so that only the ending differs
  - end_turn: refusal
then:
  - completes: prompt/accepts-stop-reasons
