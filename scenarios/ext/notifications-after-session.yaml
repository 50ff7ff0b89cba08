about: Custom notifications follow the session/new result.
on:
  - when: session/new
    steps:
      - together:
          - respond
          - notify: { method: _fake/servers_ready, params: { sessionId: "${session}" } }
          - notify: { method: _fake/usage, params: { percent: 1 } }
then:
  - completes: ext/tolerates-unknown
