about: The agent asks for the output of a terminal that it has released.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params: { command: "${helper}", args: [exit=0] }
      user: allow
      as: made
      answer: { result: {} }
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${made.result.terminalId}" }
      unanswered: terminal/wait-reports-exit
  - request:
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
      answer: { result: { $one_of: [null, {}] } }
  - request:
      method: terminal/output
      params: { terminalId: "${made.result.terminalId}" }
      answer: { error: {} }
      rule: terminal/release-invalidates
  - end_turn
then:
  - completes: turn/completes
