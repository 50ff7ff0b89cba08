about: The agent is busy for 11 minutes, which is just past a usual timeout.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
steps:
  - expect: session/prompt
  - busy: 11m
  - reject: busy
  - either:
      - - expect: session/prompt
        - say: RETRY-ANSWER
        - end_turn
      - - wait: 11m 2s # for the resend of a prompt that has already been failed
  - optional:
      - expect: session/prompt
      - end_turn
then:
  - shows: RETRY-ANSWER
