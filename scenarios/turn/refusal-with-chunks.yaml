about: The last two chunks and the result refusal arrive in one read.
steps:
  - expect: session/prompt
  - say: "CHUNK-A "
  - together:
      - say: "CHUNK-B "
      - say: CHUNK-C
      - end_turn: refusal
then:
  - shows: { text: [CHUNK-A, CHUNK-B, CHUNK-C], given: CHUNK-A }
  - completes: prompt/accepts-stop-reasons
