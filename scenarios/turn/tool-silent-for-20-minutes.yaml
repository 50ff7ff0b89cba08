about: A tool call runs for 20 minutes with no update. The client may wait, or give up and say so.
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Build, kind: execute, status: in_progress }
  - wait: 20m
  - update: { sessionUpdate: tool_call_update, toolCallId: call-1, status: completed }
  - say: BUILD-ANSWER
  - end_turn
then:
  - shows: BUILD-ANSWER
