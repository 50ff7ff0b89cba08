about: A command prints less than its output limit.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params: { command: "${helper}", args: [print=ALL-OF-IT], outputByteLimit: 4096 }
      user: allow
      as: made
      answer: { result: {} }
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${made.result.terminalId}" }
      unanswered: terminal/wait-reports-exit
  - wait: 50ms # the exit can be seen before the last output
  - request:
      method: terminal/output
      params: { terminalId: "${made.result.terminalId}" }
      answer: { error: { $absent: true }, result: { truncated: false, output: { $contains: ALL-OF-IT } } }
      rule: terminal/truncates-front
  - request:
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
  - end_turn
then:
  - completes: turn/completes
