about: The agent has no version at or below the client's.
protocol: 2
on:
  - when: initialize
    times: 25 # so that a client which never gives up is caught, and still ends
    steps:
      - reject: { code: -32022, message: Unsupported protocol version, data: { requested: 2, supported: [3] } }
