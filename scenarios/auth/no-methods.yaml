about: Authentication is required, and the agent offers no method for it.
agent:
  auth: required
  initialize: { authMethods: [] }
