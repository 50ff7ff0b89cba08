about: The result is held until the terminal frame has been sent.
agent:
  quiescence: hold
steps:
  - expect: session/prompt
  - start_subagents: { settle_after: 400ms }
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: TURN-ANSWER
  - completes: turn/ends
