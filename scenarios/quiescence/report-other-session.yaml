about: Another session's subagent ends while this session's is still live.
protocol: 1
needs: [quiescence]
agent:
  quiescence: report
steps:
  - expect: session/prompt
  - start_subagents
  - end_turn
  - for_session:
      id: another-session
      steps:
        - update:
            sessionUpdate: session_info_update
            _meta: { ai.primeintellect.prime-agent: { subagents: [{ id: subagent-1, status: done }] } }
  - wait: 400ms
  - settle_subagents
