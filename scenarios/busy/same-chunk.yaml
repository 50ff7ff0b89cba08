about: The busy error and the idle signal arrive in one read.
steps:
  - expect: session/prompt
  - together:
      - reject: busy
      - idle
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
