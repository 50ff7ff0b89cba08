about: The first session/new fails on a snapshot read, and a second would work.
agent:
  quiescence: report
steps:
  - expect: session/new
  - reject: { code: -32603, message: Internal error, data: { details: could not read the initial snapshot } }
