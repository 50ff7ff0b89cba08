about: The roster cannot be read at the turn's end, so the prompt fails after its output, with no quiescence frame.
agent:
  quiescence: report
steps:
  - expect: session/prompt
  - say: "All of the work is done.\n"
  - reject: { code: -32603, message: Internal error, data: { details: could not read the subagent roster } }
