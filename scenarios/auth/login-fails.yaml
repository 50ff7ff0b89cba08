about: Authentication is required, and authenticate fails.
agent:
  auth: required
on:
  - when: authenticate
    times: 25 # so that a client which never gives up is caught, and still ends
    steps:
      - reject: { code: -32603, message: The login was refused }
