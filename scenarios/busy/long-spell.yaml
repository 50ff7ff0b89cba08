about: Busy is a state, so a resend that does not wait is rejected again.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
params:
  length: { duration: 1s }
steps:
  - expect: session/prompt
  - busy: ${length}
  - reject: busy
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
