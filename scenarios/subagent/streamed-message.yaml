about: A tool call refers to a child, whose message to its parent comes as a chunk.
protocol: 1
needs: [capability: subagents]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: subagent_update, sessionId: child-1, title: Tester }
  - update:
      sessionUpdate: tool_call
      toolCallId: call-2
      title: Ask the tester
      status: completed
      content: [{ type: session, sessionId: child-1 }]
  # A chunk may come before the update that says whose message it is.
  - update: { sessionUpdate: session_message_chunk, messageId: report, content: { type: text, text: All pass } }
  - update: { sessionUpdate: session_message, messageId: report, senderSessionId: child-1 }
  - update: { sessionUpdate: subagent_update, sessionId: child-1, state: { state: idle, stopReason: end_turn } }
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: { text: TURN-ANSWER, rule: prompt/accepts-advertised-updates }
  - completes: prompt/accepts-advertised-updates
