about: The session/new result takes a while, which exposes a client that does not wait for it.
on:
  - when: session/new
    steps:
      - wait: 300ms
      - respond
