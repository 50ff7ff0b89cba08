about: The agent asks permission for a tool call that it has not announced, so only the request says what it is.
needs: [displays: question, asks_user]
steps:
  - expect: session/prompt
  - ask_permission:
      params: { toolCall: { toolCallId: call-9, title: ASKED-TITLE, kind: execute } }
      user: allow
      answer: { result: {} }
  - end_turn
then:
  - completes: turn/completes
  - shows: { text: ASKED-TITLE, kind: question, repeats: true, rule: display/shows-declared }
