about: The busy error and the idle signal arrive in one read, and the client has to retry.
steps:
  - expect: session/prompt
  - together:
      - reject: busy
      - idle
  - expect: session/prompt
  - say: done
  - end_turn
