about: The initialize result takes a while, which exposes a client that does not wait for it.
on:
  - when: initialize
    steps:
      - wait: 300ms
      - respond
