about: The user denies a tool call, whose allow option is listed first.
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Delete the build folder, kind: execute, status: pending }
  - ask_permission:
      params: { toolCall: { title: Delete the build folder, kind: execute } }
      user: deny
      answer: { result: {} }
  - end_turn
