about: A tool call is completed by an update that has no title.
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: REPEATED-TITLE, kind: edit, status: pending }
  - update:
      sessionUpdate: tool_call_update
      toolCallId: call-1
      title: REPEATED-TITLE
      kind: edit
      status: completed
  - update: { sessionUpdate: tool_call, toolCallId: call-2, title: KEPT-TITLE, kind: edit, status: pending }
  - update: { sessionUpdate: tool_call_update, toolCallId: call-2, status: completed }
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: { text: KEPT-TITLE, given: REPEATED-TITLE, rule: tool/update-is-patch }
  - completes: turn/completes
