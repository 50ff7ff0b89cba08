about: The turn stops with max_tokens.
steps:
  - expect: session/prompt
  - say: PLAIN-ANSWER # as in the control turn, so that only the ending differs
  - end_turn: max_tokens
then:
  - completes: prompt/accepts-stop-reasons
