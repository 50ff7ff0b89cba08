about: The turn ends with no update at all. A client may call that an error, but it has to end the turn.
steps:
  - expect: session/prompt
  - end_turn
