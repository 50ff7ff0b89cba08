about: An idle signal from the turn before must not count for a prompt that is rejected later.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
needs: [stays_connected]
steps:
  - expect: session/prompt
  - idle
  - end_turn
  - user: { prompt: second-prompt }
  - expect: session/prompt
  - reject: busy
  - wait: 300ms
  - idle
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
