about: The turn stops with refusal.
steps:
  - expect: session/prompt
  - say: PLAIN-ANSWER
  - end_turn: refusal
then:
  - completes: prompt/accepts-stop-reasons
