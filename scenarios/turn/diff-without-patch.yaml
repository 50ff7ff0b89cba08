about: A tool call's diff lists its changes and has no patch.
protocol: 2
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: tool_call_update
      toolCallId: call-1
      title: Replace the logo
      status: completed
      content: [{ type: diff, changes: [{ operation: modify, path: "${dir}/logo.png", fileType: binary }] }]
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: diff/patch-optional
