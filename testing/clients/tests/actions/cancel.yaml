about: The user stops the first turn.
steps:
  - expect: session/prompt
  - user: cancel
  - expect: session/cancel
  - end_turn: cancelled
