about: omp before 18.0.7 rejects with an internal error, and says why in data.details.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
agent:
  dialect: omp-legacy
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
