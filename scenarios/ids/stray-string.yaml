about: A response that nobody asked for, with a string id, comes in the middle of a turn.
illegal: It answers a request that is not open.
steps:
  - expect: session/prompt
  - send: { jsonrpc: "2.0", id: skills-reload, result: {} }
  - wait: 200ms # a client that takes it for the result has time to show that
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: rpc/ignores-stray-response
  - shows: { text: TURN-ANSWER, rule: rpc/ignores-stray-response }
