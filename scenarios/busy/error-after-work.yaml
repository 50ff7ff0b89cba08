about: The prompt fails like a network fault after its work has begun, so a resend would do the work twice.
steps:
  - expect: session/prompt
  - say: "Editing the file.\n"
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: completed }
  - reject: { code: -32603, message: Internal error, data: { details: "fetch failed: ECONNRESET" } }
  - wait: 100ms
  - idle
