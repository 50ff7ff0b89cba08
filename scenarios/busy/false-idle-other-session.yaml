about: Another session's idle signal comes before this one's.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
steps:
  - expect: session/prompt
  - reject: busy
  - for_session:
      id: another-session
      steps:
        - idle
  - wait: 400ms
  - idle
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
