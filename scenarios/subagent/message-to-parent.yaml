about: A child sends its parent a message, which the agent delivers by itself.
needs: [capability: subagents]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: subagent_update, sessionId: child-1, title: Tester, state: { state: running } }
  - update:
      sessionUpdate: session_message
      messageId: message-1
      senderSessionId: child-1
      recipientSessionId: "${session}"
      content: [{ type: text, text: Please run the tests again }]
  - silence: { for: 200ms, method: session/prompt, rule: subagent/no-message-forwarding }
  - end_turn
  - silence: { for: 200ms, method: session/prompt, rule: subagent/no-message-forwarding }
