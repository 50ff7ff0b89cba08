about: The agent goes idle just after it has decided to reject, so the signal arrives first.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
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
