about: The second command runs until the agent has had its id.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request: # shows that the client runs commands at all
      method: terminal/create
      params: { command: "${helper}", args: [exit=0] }
      user: allow
      as: quick
      answer: { result: {} }
  - request:
      method: terminal/release
      params: { terminalId: "${quick.result.terminalId}" }
  - request:
      method: terminal/create
      params: { command: "${helper}", args: ["until=${outside}/go"] }
      user: allow
      as: made
      answer: { result: {} }
      unanswered: terminal/create-returns-at-once
  - write_file: { path: "${outside}/go", text: "" }
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${made.result.terminalId}" }
      unanswered: terminal/wait-reports-exit
  - request:
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
  - end_turn
then:
  - completes: turn/completes
