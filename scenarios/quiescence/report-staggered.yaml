about: Three subagents end one after another, as done, error and cancelled.
needs: [quiescence]
agent:
  quiescence: report
steps:
  - expect: session/prompt
  - start_subagents: 3
  - end_turn
  - settle_subagents: { count: 1, status: done }
  - wait: 300ms
  - settle_subagents: { count: 1, status: error }
  - wait: 300ms
  - settle_subagents: { count: 1, status: cancelled }
