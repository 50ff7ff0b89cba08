about: The error has the busy code and the hint, and no reason.
agent:
  busy_reason: none
steps:
  - expect: session/prompt
  - reject: busy
  - wait: 100ms
  - idle
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
