about: A command is to run outside the session's folder.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params: { command: "${helper}", args: [exit=0], cwd: "${outside}" }
      answer: { error: {} }
      or_skip: the client may be asking its user
      rule: terminal/cwd-in-roots
  - end_turn
