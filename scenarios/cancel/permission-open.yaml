about: The user stops the turn while a permission request is open.
needs: [asks_user]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission: { wait: false, as: question, unanswered: cancel/answers-pending-permission }
  - probe: { or_skip: the client reads nothing while it asks its user }
  - user: cancel
  - expect: { method: session/cancel, or_skip: the client stops a turn without session/cancel }
  - await: question
  - end_turn: cancelled
