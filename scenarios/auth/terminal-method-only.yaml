about: Authentication is required, and the only method runs on a terminal.
needs: [capability: auth.terminal]
agent:
  auth: required
  initialize:
    authMethods: [{ id: on-terminal, name: Log in on a terminal, type: terminal }]
