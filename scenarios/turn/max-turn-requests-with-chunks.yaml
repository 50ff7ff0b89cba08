about: The last two chunks and the result max_turn_requests arrive in one read.
steps:
  - expect: session/prompt
  - say: "CHUNK-A "
  - together:
      - say: "CHUNK-B "
      - say: CHUNK-C
      - end_turn: max_turn_requests
then:
  - shows: { text: [CHUNK-A, CHUNK-B, CHUNK-C], given: CHUNK-A }
  - completes: prompt/accepts-stop-reasons
