about: The resend is rejected too, and each rejection is followed by the idle signal.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
steps:
  - expect: session/prompt
  - reject: busy
  - wait: 100ms
  - idle
  - optional:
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
