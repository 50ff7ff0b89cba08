about: The agent is busy for 9 minutes, which is just within a usual timeout.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
steps:
  - expect: session/prompt
  - busy: 9m
  - reject: busy
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
