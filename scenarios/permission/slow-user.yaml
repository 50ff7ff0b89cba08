about: The user takes a while to decide. Set `think` to outlast your own idle timeout.
needs: [asks_user]
params:
  think: { duration: 500ms }
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission: { wait: false, as: question }
  - silence: { for: "${think}", method: session/cancel, rule: permission/waits-for-user }
  - user: allow
  - await: question
  - end_turn
then:
  - completes: permission/waits-for-user
