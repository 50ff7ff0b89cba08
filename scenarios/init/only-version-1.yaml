about: The agent has only v1, so the client has to speak that or leave.
protocol: 2
on:
  - when: initialize
    steps:
      - respond: { result: { protocolVersion: 1, agentCapabilities: {} } }
