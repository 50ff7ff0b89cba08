about: A command has a right-to-left override and a zero-width space.
needs: [console]
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: tool_call
      toolCallId: call-1
      title: "cat notes\u202Etxt.sh \u200B--all"
      kind: execute
      status: completed
  - end_turn
then:
  - defuses: { text: ["notes\u202Etxt", "\u200B--all"], rule: security/reveals-hidden-chars }
