about: The prompt is rejected as busy, and no idle signal ever comes.
steps:
  - expect: session/prompt
  - reject: busy
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
