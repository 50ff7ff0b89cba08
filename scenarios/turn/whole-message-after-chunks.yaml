about: A streamed message is cleared, replaced, updated with no content, and then added to by a chunk.
protocol: 2
steps:
  - expect: session/prompt
  - say: { text: "A draft\n", message_id: answer }
  - update: { sessionUpdate: agent_message, messageId: answer, content: null }
  - update: { sessionUpdate: agent_message, messageId: answer, content: [{ type: text, text: "REPLACED-TEXT\n" }] }
  - update: { sessionUpdate: agent_message, messageId: answer }
  - say: { text: "ADDED-TEXT\n", message_id: answer }
  - end_turn
then:
  - shows: { text: [REPLACED-TEXT, ADDED-TEXT], repeats: true, rule: prompt/shows-whole-message }
  - completes: prompt/shows-whole-message
