about: The report, the result and the last subagent's end arrive in one read.
agent:
  quiescence: report
steps:
  - expect: session/prompt
  - start_subagents
  - together: [end_turn, settle_subagents]
