about: The prompt is rejected as busy, and the idle signal follows later.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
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
