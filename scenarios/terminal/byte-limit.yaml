about: A command prints more than its output limit.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params:
        command: ${helper}
        args: [print=OLDEST, times=200, print=x, print=NEWEST]
        outputByteLimit: 64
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
      answer: { error: { $absent: true }, result: { truncated: true, output: { $max_bytes: 64, $contains: NEWEST } } }
      rule: terminal/truncates-front
  - request:
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
  - end_turn
then:
  - completes: turn/completes
