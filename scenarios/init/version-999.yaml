about: The agent chooses a protocol version that no client has.
agent:
  initialize: { protocolVersion: 999 }
