about: Work goes on after the result, and a terminalQuiescence frame ends it.
agent:
  quiescence: terminal
steps:
  - expect: session/prompt
  - start_subagents
  - say: TURN-ANSWER
  - end_turn
  - wait: 400ms
  - settle_subagents
then:
  - shows: TURN-ANSWER
