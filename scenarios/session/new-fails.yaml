about: session/new fails.
on:
  - when: session/new
    times: 25 # so that a client which never gives up is caught, and still ends
    steps:
      - reject: { code: -32603, message: The workspace cannot be indexed }
