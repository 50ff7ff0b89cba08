about: The second request names its announced tool call by the id alone.
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      user: allow
      answer: { result: {} }
  - update: { sessionUpdate: tool_call, toolCallId: call-2, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      params: { toolCall: { toolCallId: call-2, title: null, kind: null, status: null } }
      user: allow
      answer: { error: { $absent: true } }
      rule: permission/implemented
  - end_turn
