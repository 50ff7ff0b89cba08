about: The session's id is a string of digits with leading zeros.
on:
  - when: session/new
    steps:
      - respond: { patch: { sessionId: "007" } }
then:
  - completes: session/uses-issued-id
