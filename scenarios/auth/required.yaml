about: session/new fails until the client has authenticated. It may log in and try again, or show the error.
agent:
  auth: required
