about: Three chunks and the result arrive in one read.
steps:
  - expect: session/prompt
  - together:
      - say: "CHUNK-A "
      - say: "CHUNK-B "
      - say: CHUNK-C
      - end_turn
then:
  - shows: [CHUNK-A, CHUNK-B, CHUNK-C]
  - completes: stdio/reassembles-frames
