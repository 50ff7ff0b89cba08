about: Each of the eleven kinds of update that need no capability is sent once.
protocol: 1
steps:
  - expect: session/prompt
  - update: { sessionUpdate: user_message_chunk, content: { type: text, text: An aside } }
  - update: { sessionUpdate: agent_thought_chunk, content: { type: text, text: Thinking } }
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - update: { sessionUpdate: tool_call_update, toolCallId: call-1, status: completed }
  - update: { sessionUpdate: plan, entries: [{ content: Read the notes, priority: high, status: pending }] }
  - update:
      sessionUpdate: available_commands_update
      availableCommands: [{ name: review, description: Review the changes }]
  - update: { sessionUpdate: current_mode_update, currentModeId: ask }
  - update: { sessionUpdate: config_option_update, configOptions: [] }
  - update: { sessionUpdate: session_info_update, title: A new title }
  - update: { sessionUpdate: usage_update, used: 100, size: 200000, cost: { amount: 0.5, currency: USD } }
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: { text: TURN-ANSWER, rule: prompt/accepts-baseline-updates }
  - completes: prompt/accepts-baseline-updates
