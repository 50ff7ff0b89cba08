about: The agent has only protocol version 2, and chooses it for a client that offered 1.
protocol: 1
on:
  - when: { method: initialize, params: { protocolVersion: 1 } }
    steps:
      - respond: { patch: { protocolVersion: 2 } }
