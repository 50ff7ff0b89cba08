about: A permission request crosses the cancel on the wire. Any answer will do.
steps:
  - expect: session/prompt
  - say: "Working. "
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - user: cancel
  - expect: { method: session/cancel, or_skip: the client stops a turn without session/cancel }
  - ask_permission: { user: allow }
  - end_turn: cancelled
