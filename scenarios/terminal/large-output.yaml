about: A command prints megabytes, and the agent has set no limit.
protocol: 1
needs: [capability: terminal]
params:
  lines: { count: 50000 }
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params: { command: "${helper}", args: ["times=${lines}", print=0123456789012345678901234567890123456789] }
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
      answer: { result: {} }
  - request:
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
  - end_turn
then:
  - completes: turn/completes
