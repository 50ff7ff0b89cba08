about: The agent withdraws a permission request with $/cancel_request.
needs: [asks_user]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      id: withdrawn
      wait: false
      as: question
      answer: { $one_of: [{ error: { $absent: true } }, { error: { code: -32800 } }] }
      rule: cancel/request-still-answered
      unanswered: cancel/request-still-answered
  - probe: { or_skip: the client reads nothing while it asks its user }
  - notify: { method: $/cancel_request, params: { requestId: withdrawn } }
  - probe
  - user: allow # if the client still asks
  - await: question
  - end_turn
