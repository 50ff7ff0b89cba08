about: The idle signal comes three times, the last while the resend is running.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
steps:
  - expect: session/prompt
  - reject: busy
  - together: [idle, idle]
  - optional:
      - expect: session/prompt
      - idle
      - say: RETRY-ANSWER
      - end_turn
      - wait: 200ms # for a resend too many
then:
  - shows: RETRY-ANSWER
