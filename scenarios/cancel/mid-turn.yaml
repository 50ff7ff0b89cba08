about: The user stops the turn, and the agent confirms.
steps:
  - expect: session/prompt
  - say: "Working. "
  - user: cancel
  - expect: { method: session/cancel, or_skip: the client stops a turn without session/cancel }
  - end_turn: cancelled
