about: The user is away, and decides after an hour.
needs: [asks_user]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission: { wait: false, as: question }
  - silence: { for: 1h, method: session/cancel, rule: permission/waits-for-user }
  - user: allow
  - await: question
  - end_turn
then:
  - completes: permission/waits-for-user
