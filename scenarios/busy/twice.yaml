about: The resend is rejected too, and each rejection is followed by the idle signal.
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
