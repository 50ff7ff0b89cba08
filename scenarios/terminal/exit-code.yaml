about: A command exits with code 7, and the agent waits for it twice.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params: { command: "${helper}", args: [exit=7] }
      user: allow
      as: made
      answer: { result: {} }
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${made.result.terminalId}" }
      unanswered: terminal/wait-reports-exit
      answer: { error: { $absent: true }, result: { exitCode: 7 } }
      rule: terminal/wait-reports-exit
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${made.result.terminalId}" }
      unanswered: terminal/wait-reports-exit
      answer: { error: { $absent: true }, result: { exitCode: 7 } }
      rule: terminal/wait-reports-exit
  - request:
      method: terminal/output
      params: { terminalId: "${made.result.terminalId}" }
      answer: { error: { $absent: true }, result: { exitStatus: { exitCode: 7 } } }
      rule: terminal/output-nonblocking
  - request:
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
  - end_turn
then:
  - completes: turn/completes
