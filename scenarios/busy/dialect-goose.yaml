about: goose rejects with invalid params, and its data is a string.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
agent:
  dialect: goose
steps:
  - expect: session/prompt
  - reject: busy
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
