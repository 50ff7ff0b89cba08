about: The turn had ended normally by the time that the cancel arrived.
steps:
  - expect: session/prompt
  - say: "Working. "
  - user: cancel
  - expect: { method: session/cancel, or_skip: the client stops a turn without session/cancel }
  - end_turn
  - wait: 200ms # for a resend that should not come
