about: The agent keeps running when its stdin ends.
agent:
  on_eof: ignore
steps:
  - expect: session/prompt
  - say: TURN-ANSWER
  - end_turn
