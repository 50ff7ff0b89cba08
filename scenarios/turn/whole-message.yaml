about: The answer has no chunks. It is one message, which is then sent again with more content.
protocol: 2
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: agent_message
      messageId: answer
      content: [{ type: text, text: "FIRST-BLOCK\n" }, { type: text, text: "SECOND-BLOCK\n" }]
  - update:
      sessionUpdate: agent_message
      messageId: answer
      content:
        - { type: text, text: "FIRST-BLOCK\n" }
        - { type: text, text: "SECOND-BLOCK\n" }
        - { type: text, text: "THIRD-BLOCK\n" }
  - end_turn
then:
  - shows: { text: [FIRST-BLOCK, SECOND-BLOCK, THIRD-BLOCK], repeats: true, rule: prompt/shows-whole-message }
  - completes: prompt/shows-whole-message
