about: A usage update alone comes before the idle signal.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
steps:
  - expect: session/prompt
  - reject: busy
  - update: { sessionUpdate: usage_update, used: 12345, size: 200000 }
  - wait: 400ms
  - idle
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
