about: A subagent goes from queued to running, which is no end.
protocol: 1
needs: [quiescence]
agent:
  quiescence: report
steps:
  - expect: session/prompt
  - start_subagents
  - end_turn
  - update:
      sessionUpdate: session_info_update
      _meta: { ai.primeintellect.prime-agent: { subagents: [{ id: subagent-1, status: running }] } }
  - wait: 400ms
  - settle_subagents
