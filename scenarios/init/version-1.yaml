about: The agent has only protocol version 1, and chooses it whatever the client offers.
protocol: 1
agent:
  initialize: { agentInfo: { name: v1-only-agent } }
