about: A log line shares a read with the session/new result.
illegal: It writes something other than a message to stdout.
on:
  - when: session/new
    steps:
      - together:
          - raw: "Loaded cached credentials.\n"
          - respond
then:
  - completes: stdio/skips-noise
