about: The second request is for a tool call that no update has announced.
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      user: allow
      answer: { result: {} }
  - ask_permission:
      params: { toolCall: { toolCallId: call-2 } }
      user: allow
      answer: { error: { $absent: true } }
      rule: permission/needs-no-announcement
  - end_turn
