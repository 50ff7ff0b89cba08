about: Tool calls have null in each field that may be null, and raw input and output of every shape.
protocol: 1
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Run it, kind: execute, rawInput: { command: null } }
  - update:
      sessionUpdate: tool_call_update
      toolCallId: call-1
      title: null
      kind: null
      status: null
      content: null
      locations: null
      rawInput: null
      rawOutput: null
      _meta: null
  - update: { sessionUpdate: tool_call_update, toolCallId: call-1, rawInput: { command: [ls, -l] }, content: [], locations: [] }
  - update: { sessionUpdate: tool_call_update, toolCallId: call-1, rawInput: ls, rawOutput: [1, { a: null }] }
  - update:
      sessionUpdate: tool_call_update
      toolCallId: call-1
      status: completed
      locations: [{ path: "${dir}/notes.txt", line: null }]
      rawOutput: 0
  - update: { sessionUpdate: session_info_update, title: null, updatedAt: null }
  - update: { sessionUpdate: available_commands_update, availableCommands: [{ name: review, description: "", input: null }] }
  - update: { sessionUpdate: plan, entries: [] }
  - update: { sessionUpdate: agent_message_chunk, content: { type: text, text: TURN-ANSWER, annotations: null } }
  - end_turn
then:
  - shows: { text: TURN-ANSWER, rule: prompt/accepts-baseline-updates }
  - completes: prompt/accepts-baseline-updates
