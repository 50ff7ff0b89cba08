about: The error has the busy code and another reason.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
agent:
  busy_reason: maintenance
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
