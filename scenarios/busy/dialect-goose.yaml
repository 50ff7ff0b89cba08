about: goose rejects with invalid params, and its data is a string.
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
