about: The session/new result is sent a second time.
illegal: It answers a request that is not open.
on:
  - when: session/new
    steps:
      - respond
      - send: { jsonrpc: "2.0", id: "${request.id}", result: { sessionId: "${session}" } }
then:
  - completes: rpc/ignores-stray-response
