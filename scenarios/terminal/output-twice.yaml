about: The agent asks for the same output twice.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params: { command: "${helper}", args: [print=ALL-OF-IT] }
      user: allow
      as: made
      answer: { result: {} }
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${made.result.terminalId}" }
      unanswered: terminal/wait-reports-exit
  - wait: 50ms # the exit can be seen before the last output
  - repeat:
      times: 2
      steps:
        - request:
            method: terminal/output
            params: { terminalId: "${made.result.terminalId}" }
            answer: { result: { output: { $contains: ALL-OF-IT } } }
            rule: terminal/output-nonblocking
  - request:
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
  - end_turn
then:
  - completes: turn/completes
