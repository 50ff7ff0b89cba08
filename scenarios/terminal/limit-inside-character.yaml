about: The output limit falls inside a three-byte character.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params: { command: "${helper}", args: [times=100, print=€], outputByteLimit: 64 }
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
      answer: { error: { $absent: true }, result: { output: { $max_bytes: 64, $not: { $contains: "\uFFFD" } } } }
      rule: terminal/truncates-on-char-boundary
  - request:
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
  - end_turn
then:
  - completes: turn/completes
