about: The user allows a tool call. The option ids are the agent's own.
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      user: allow
      answer: { result: {} }
  - end_turn
then:
  - completes: turn/completes
