about: The agent withdraws a terminal/wait_for_exit with $/cancel_request, and the command then ends.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params: { command: "${helper}", args: ["until=${outside}/go"] }
      user: allow
      as: made
      answer: { result: {} }
      unanswered: terminal/create-returns-at-once
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${made.result.terminalId}" }
      id: withdrawn
      wait: false
      as: ended
      answer: { $one_of: [{ error: { $absent: true } }, { error: { code: -32800 } }] }
      rule: cancel/request-still-answered
      unanswered: cancel/request-still-answered
  - notify: { method: $/cancel_request, params: { requestId: withdrawn } }
  - write_file: { path: "${outside}/go", text: "" }
  - await: ended
  - request:
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
  - end_turn
