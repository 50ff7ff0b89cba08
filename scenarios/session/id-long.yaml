about: The session's id is over 500 characters long.
on:
  - when: session/new
    steps:
      - respond: { patch: { sessionId: "long-${pad.500}-end" } }
then:
  - completes: session/uses-issued-id
