about: Some time after the turn, background work reports with no prompt open.
needs: [stays_open]
params:
  delay: { duration: 500ms }
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Run the tests, kind: execute, status: in_progress }
  - say: "FIRST-ANSWER "
  - end_turn
  - wait: ${delay}
  - together:
      - update: { sessionUpdate: tool_call_update, toolCallId: call-1, status: completed }
      - say: BACKGROUND-RESULT
  - wait: 500ms # for the client to show it
then:
  - stays: prompt/updates-outside-turn
  - shows: { text: BACKGROUND-RESULT, rule: prompt/shows-late-text }
