about: omp rejects with session_busy and sends no idle signal; its other session_info_update frames are no such signal.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
agent:
  dialect: omp
steps:
  - expect: session/prompt
  - wait: 100ms # for the session_info_update that follows session/new
  - reject: busy
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
