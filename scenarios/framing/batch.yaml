about: The agent sends an array, which a client has to refuse as a whole.
protocol: 2
illegal: v2 has no batches.
steps:
  - expect: session/prompt
  - send: [{ jsonrpc: "2.0", method: _fake/progress }]
  - probe
  - wait: 100ms # for the refusal
  - end_turn
