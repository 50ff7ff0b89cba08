about: authenticate succeeds, and session/new goes on demanding it.
on:
  - when: session/new
    times: 25 # so that a client which never gives up is caught, and still ends
    steps:
      - reject: { code: -32000, message: Authentication required }
