about: The agent answers with a version that no client has.
protocol: 2
illegal: There is no version 0 to fall back on.
agent:
  initialize: { protocolVersion: 0 }
