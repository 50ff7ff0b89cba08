about: The last two chunks and the result max_tokens arrive in one read.
steps:
  - expect: session/prompt
  - say: "CHUNK-A "
  - together:
      - say: "CHUNK-B "
      - say: CHUNK-C
      - end_turn: max_tokens
then:
  - shows: { text: [CHUNK-A, CHUNK-B, CHUNK-C], given: CHUNK-A }
  - completes: prompt/accepts-stop-reasons
