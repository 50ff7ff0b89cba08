about: The last subagent ends, the parent says more, and only then comes the terminal frame.
protocol: 1
needs: [quiescence]
agent:
  quiescence: terminal
steps:
  - expect: session/prompt
  - start_subagents
  - end_turn
  - update:
      sessionUpdate: session_info_update
      _meta: { ai.primeintellect.prime-agent: { subagents: [{ id: subagent-1, status: done }] } }
  - wait: 400ms
  - say: LATE-ANSWER
  - settle_subagents
then:
  - shows: LATE-ANSWER
