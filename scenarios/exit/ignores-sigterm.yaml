about: The agent keeps running when its stdin ends, and on SIGTERM.
agent:
  on_eof: ignore
  on_sigterm: ignore
steps:
  - expect: session/prompt
  - say: TURN-ANSWER
  - end_turn
