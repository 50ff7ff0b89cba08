about: The report has continuations left, which is unspent budget and nothing to wait for.
protocol: 1
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: session_info_update
      _meta:
        ai.primeintellect.prime-agent:
          quiescence: { outstandingSubagents: 0, remainingAutonomousContinuations: 3 }
  - end_turn
