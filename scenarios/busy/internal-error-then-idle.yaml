about: A plain internal error is followed by the idle pair, which a client must not take for the prompt's own output.
steps:
  - expect: session/prompt
  - reject: { code: -32603, message: Internal error }
  - wait: 300ms
  - idle
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
