about: Another request comes while the user has not decided.
needs: [asks_user]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - probe # shows that the client answers such a request at all
  - ask_permission: { wait: false, as: question }
  - probe: { unanswered: permission/waits-for-user }
  - user: allow
  - await: question
  - end_turn
