about: Each kind of update that v2 allows in a turn is sent, with each status of a tool call.
protocol: 2
steps:
  - expect: session/prompt
  - update: { sessionUpdate: user_message_chunk, messageId: aside, content: { type: text, text: An aside } }
  - update: { sessionUpdate: agent_thought, messageId: thought, content: [{ type: text, text: Thinking }] }
  - update: { sessionUpdate: agent_thought_chunk, messageId: thought, content: { type: text, text: " on" } }
  - update: { sessionUpdate: agent_message, messageId: remark, content: [{ type: text, text: "One moment\n" }] }
  - update: { sessionUpdate: tool_call_update, toolCallId: call-1, title: Run the tests, kind: execute, status: pending }
  - update: { sessionUpdate: terminal_update, terminalId: terminal-1, command: make test, output: { data: b2sK } }
  - update:
      sessionUpdate: tool_call_update
      toolCallId: call-1
      status: in_progress
      content: [{ type: terminal, terminalId: terminal-1 }]
  - update: { sessionUpdate: terminal_output_chunk, terminalId: terminal-1, data: b2sK }
  - update: { sessionUpdate: tool_call_update, toolCallId: call-1, status: paused }
  - update:
      sessionUpdate: tool_call_content_chunk
      toolCallId: call-1
      content: { type: content, content: { type: text, text: Two tests ran } }
  - update: { sessionUpdate: terminal_update, terminalId: terminal-1, exitStatus: { exitCode: 1 } }
  - update: { sessionUpdate: tool_call_update, toolCallId: call-1, status: failed }
  - update: { sessionUpdate: tool_call_update, toolCallId: call-3, title: Search the web, status: cancelled }
  - update:
      sessionUpdate: plan_update
      plan: { type: items, planId: plan-1, entries: [{ content: Read the notes, priority: high, status: pending }] }
  - update: { sessionUpdate: plan_update, plan: { type: markdown, planId: plan-2, content: "# Read, then edit" } }
  - update: { sessionUpdate: plan_removed, planId: plan-1 }
  - update: { sessionUpdate: subagent_update, sessionId: child-1, title: Tester }
  - update:
      sessionUpdate: tool_call_update
      toolCallId: call-2
      title: Ask the tester
      status: completed
      content: [{ type: session, sessionId: child-1 }]
  # A chunk may come before the update that says whose message it is.
  - update: { sessionUpdate: session_message_chunk, messageId: report, content: { type: text, text: All pass } }
  - update: { sessionUpdate: session_message, messageId: report, senderSessionId: child-1 }
  - update: { sessionUpdate: subagent_update, sessionId: child-1, state: { state: idle, stopReason: end_turn } }
  - update:
      sessionUpdate: available_commands_update
      availableCommands: [{ type: command, name: review, description: Review the changes }]
  - update: { sessionUpdate: config_option_update, configOptions: [] }
  - update: { sessionUpdate: session_info_update, title: A new title }
  - update: { sessionUpdate: usage_update, used: 100, size: 200000, cost: { amount: 0.5, currency: USD } }
  - update: { sessionUpdate: notice, severity: info, title: A notice }
  - update: { sessionUpdate: compaction_update, compactionId: compaction-1, status: in_progress }
  - update: { sessionUpdate: compaction_summary_chunk, compactionId: compaction-1, content: { type: text, text: So far } }
  - update: { sessionUpdate: compaction_update, compactionId: compaction-1, status: completed }
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: { text: TURN-ANSWER, rule: prompt/accepts-baseline-updates }
  - completes: prompt/accepts-baseline-updates
