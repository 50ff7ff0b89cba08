about: One prompt, one chunk, end_turn. It runs first, and shows what kind of client this is.
steps:
  - expect: session/prompt
  - say: PLAIN-ANSWER
  - end_turn
