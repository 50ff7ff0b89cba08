about: kiro-cli rejects with an internal error, and its data is a string.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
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
