about: A usage update alone comes before the idle signal.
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
