about: The agent kills a command, and then asks for its status and output.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params: { command: "${helper}", args: [print=BEFORE-KILL, "mark=${outside}/mark", hang] }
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
      method: terminal/kill
      params: { terminalId: "${made.result.terminalId}" }
      answer: { result: { $one_of: [null, {}] } }
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${made.result.terminalId}" }
      answer: { error: { $absent: true } }
      rule: terminal/kill-keeps-id
      unanswered: terminal/kill-keeps-id
  - wait: 50ms # the exit can be seen before the last output
  - request:
      method: terminal/output
      params: { terminalId: "${made.result.terminalId}" }
      answer: { error: { $absent: true }, result: { output: { $contains: BEFORE-KILL } } }
      rule: terminal/kill-keeps-id
  - request:
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
  - end_turn
then:
  - completes: turn/completes
