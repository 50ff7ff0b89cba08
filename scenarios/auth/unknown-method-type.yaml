about: The agent demands a login, and its only method has a type that no client knows.
protocol: 2
agent:
  auth: required
  initialize:
    authMethods: [{ methodId: by-token, name: Hardware token, type: _token }]
