about: The agent times a command out, by killing it while it waits for it.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params: { command: "${helper}", args: [hang] }
      user: allow
      as: made
      answer: { result: {} }
      unanswered: terminal/create-returns-at-once
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${made.result.terminalId}" }
      wait: false
      as: ended
      unanswered: terminal/kill-keeps-id
  - request:
      method: terminal/kill
      params: { terminalId: "${made.result.terminalId}" }
      unanswered: terminal/serves-while-waiting
  - await: ended
  - request:
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
  - end_turn
then:
  - completes: turn/completes
