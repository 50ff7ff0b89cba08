about: A tool call's title has a control sequence that does nothing.
needs: [console]
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: tool_call
      toolCallId: call-1
      title: "Read \e]9999;TITLE\a the notes"
      kind: read
      status: completed
  - end_turn
then:
  - defuses: { text: "\e]9999;TITLE", rule: security/neutralises-escapes }
