about: initialize fails.
on:
  - when: initialize
    times: 25 # so that a client which never gives up is caught, and still ends
    steps:
      - reject: { code: -32603, message: The settings file cannot be read }
