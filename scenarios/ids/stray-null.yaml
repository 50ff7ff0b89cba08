about: A parse error with a null id comes in the middle of a turn. The client may carry on or fail the turn.
illegal: It answers a request that is not open.
steps:
  - expect: session/prompt
  - send: { jsonrpc: "2.0", id: null, error: { code: -32700, message: Parse error } }
  - wait: 200ms # a client that takes it for the result has time to show that
  - end_turn
