about: After the cancel, the agent finishes a tool call and says so before it confirms.
params:
  delay: { duration: 200ms }
steps:
  - expect: session/prompt
  - say: "Working. "
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: in_progress }
  - user: cancel
  - expect: { method: session/cancel, or_skip: the client stops a turn without session/cancel }
  - wait: ${delay}
  - probe: { or_skip: the client did not wait for the result }
  - update: { sessionUpdate: tool_call_update, toolCallId: call-1, status: completed }
  - say: LATE-RESULT
  - end_turn: cancelled
then:
  - shows: { text: LATE-RESULT, rule: cancel/accepts-late-updates }
