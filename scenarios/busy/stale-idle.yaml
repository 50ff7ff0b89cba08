about: An idle signal from the turn before must not count for a prompt that is rejected later.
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
