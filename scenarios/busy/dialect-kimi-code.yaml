about: kimi-code streams a turn of its own, rejects with data.code turn.agent_busy, and ends with a usage update.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
agent:
  dialect: kimi-code
steps:
  - expect: session/prompt
  - busy: 300ms
  - reject: busy
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
