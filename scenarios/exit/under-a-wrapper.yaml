about: The agent ignores the end of stdin, under a wrapper that forwards no signals.
agent:
  on_eof: ignore
  wrapper: true
steps:
  - expect: session/prompt
  - say: TURN-ANSWER
  - end_turn
