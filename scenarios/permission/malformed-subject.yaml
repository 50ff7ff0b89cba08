about: The subject says that it is a tool call, and has none.
protocol: 2
illegal: A required field is missing.
steps:
  - expect: session/prompt
  - ask_permission:
      params: { toolCall: null, title: Edit the notes, subject: { type: tool_call } }
      user: allow
      answer: { result: { $absent: true }, error: {} }
      rule: ext/malformed-known-not-fallback
  - end_turn
