about: The turn stops with max_tokens.
steps:
  - expect: session/prompt
  - say: PLAIN-ANSWER
  - end_turn: max_tokens
then:
  - completes: prompt/accepts-stop-reasons
