about: Busy is a state, so a resend that does not wait is rejected again.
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
