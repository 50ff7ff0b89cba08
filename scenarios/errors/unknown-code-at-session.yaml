about: session/new fails with a code of the agent's own.
on:
  - when: session/new
    times: 25 # so that a client which never gives up is caught, and still ends
    steps:
      - reject: { code: 12345, message: The quota is used up }
