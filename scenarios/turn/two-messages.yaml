about: One turn has two messages, with a tool call between them and an empty chunk in one.
steps:
  - expect: session/prompt
  - say: { text: "FIRST-A ", message_id: message-1 }
  - say: { text: "", message_id: message-1 }
  - say: { text: "FIRST-B ", message_id: message-1 }
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: completed }
  - say: { text: SECOND-A, message_id: message-2 }
  - end_turn
then:
  - shows: { text: [FIRST-A, FIRST-B, SECOND-A], given: FIRST-A }
  - shows: SECOND-A
  - completes: turn/completes
