about: The user stops the turn while two permission requests are open.
needs: [asks_user]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - update: { sessionUpdate: tool_call, toolCallId: call-2, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      wait: false
      as: first
      unanswered: cancel/answers-pending-permission
  - ask_permission:
      params: { toolCall: { toolCallId: call-2 } }
      wait: false
      as: second
      unanswered: cancel/answers-pending-permission
  - probe: { or_skip: the client reads nothing while it asks its user }
  - user: cancel
  - expect: { method: session/cancel, or_skip: the client stops a turn without session/cancel }
  - await: first
  - await: second
  - end_turn: cancelled
