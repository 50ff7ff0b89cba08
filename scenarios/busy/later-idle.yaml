about: The prompt is rejected as busy, and the idle signal follows later.
params:
  delay: { duration: 300ms }
steps:
  - expect: session/prompt
  - reject: busy
  - wait: ${delay}
  - idle
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
