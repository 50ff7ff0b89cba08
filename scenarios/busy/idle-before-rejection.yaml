about: The agent goes idle just after it has decided to reject, so the signal arrives first.
steps:
  - expect: session/prompt
  - idle
  - reject: busy
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
