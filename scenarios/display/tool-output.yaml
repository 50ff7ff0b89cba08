about: Output comes with a tool call, and for another in an update before the one that completes it.
needs: [displays: tool_output]
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: tool_call
      toolCallId: call-1
      title: List the files
      kind: execute
      status: completed
      content:
        - { type: content, content: { type: text, text: FIRST-BLOCK } }
        - { type: content, content: { type: text, text: SECOND-BLOCK } }
  - update: { sessionUpdate: tool_call, toolCallId: call-2, title: Run the tests, kind: execute, status: in_progress }
  - update:
      sessionUpdate: tool_call_update
      toolCallId: call-2
      content: [{ type: content, content: { type: text, text: LATER-OUTPUT } }]
  - update: { sessionUpdate: tool_call_update, toolCallId: call-2, status: completed }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: turn/completes
  - shows: { text: [FIRST-BLOCK, SECOND-BLOCK], kind: tool_output, repeats: true, rule: display/shows-declared }
  - shows: { text: LATER-OUTPUT, kind: tool_output, repeats: true, rule: display/shows-declared }
