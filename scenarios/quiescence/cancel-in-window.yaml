about: The user cancels after the result, which stops the subagents, and no terminal frame follows.
protocol: 1
needs: [quiescence]
agent:
  quiescence: terminal
steps:
  - expect: session/prompt
  - start_subagents
  - end_turn
  - probe
  - user: cancel
  - expect: { method: session/cancel, or_skip: the client sends no cancel once the result has come }
  - respond
