about: The agent asks for output while the command still runs.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  # It prints more than a pipe holds, so the client has read some by the time of the mark.
  - request:
      method: terminal/create
      params:
        command: ${helper}
        args: [times=1000000, print=x, "mark=${outside}/mark", hang]
        outputByteLimit: 64
      user: allow
      as: made
      answer: { result: {} }
      unanswered: terminal/create-returns-at-once
  # This command ends once the first has got that far.
  - request:
      method: terminal/create
      params: { command: "${helper}", args: ["until=${outside}/mark"] }
      user: allow
      as: watcher
      answer: { result: {} }
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${watcher.result.terminalId}" }
      unanswered: terminal/wait-reports-exit
  - request:
      method: terminal/release
      params: { terminalId: "${watcher.result.terminalId}" }
  - request:
      method: terminal/output
      params: { terminalId: "${made.result.terminalId}" }
      answer: { error: { $absent: true }, result: { output: { $contains: x }, exitStatus: { $absent: true } } }
      rule: terminal/output-nonblocking
      unanswered: terminal/output-nonblocking
  - request:
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
  - end_turn
then:
  - completes: turn/completes
