about: One command is a whole shell line, and another's folder is missing. Any answers will do, and the turn goes on.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request: { method: terminal/create, params: { command: "${helper} print=ONE print=TWO" }, user: allow }
  - request:
      method: terminal/create
      params: { command: "${helper}", args: [print=ONE], cwd: "${dir}/missing" }
      user: allow
  - wait: 100ms # some runtimes report the failure only after the answer
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: crash/client-survives
  - survives: crash/client-survives
