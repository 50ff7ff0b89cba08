about: kiro-cli rejects with an internal error, and its data is a string.
agent:
  dialect: kiro-cli
steps:
  - expect: session/prompt
  - reject: busy
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
