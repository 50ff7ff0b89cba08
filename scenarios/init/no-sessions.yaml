about: The agent does not advertise `session`.
protocol: 2
agent:
  initialize: { capabilities: { session: null } }
