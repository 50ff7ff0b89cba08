about: The session's id has spaces at both ends, a slash and characters beyond ASCII.
on:
  - when: session/new
    steps:
      - respond: { patch: { sessionId: " Team/Alpha: é€😀 #1 " } }
then:
  - completes: session/uses-issued-id
