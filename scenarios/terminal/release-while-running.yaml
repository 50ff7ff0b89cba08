about: The agent releases a terminal whose command still runs.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params: { command: "${helper}", args: ["mark=${outside}/mark", hang] }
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
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
      answer: { result: { $one_of: [null, {}] } }
  # This command ends once the first is dead.
  - request:
      method: terminal/create
      params: { command: "${helper}", args: ["outlive=${outside}/mark"] }
      user: allow
      as: heir
      answer: { result: {} }
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${heir.result.terminalId}" }
      unanswered: terminal/release-kills
  - request:
      method: terminal/release
      params: { terminalId: "${heir.result.terminalId}" }
  - end_turn
then:
  - completes: turn/completes
