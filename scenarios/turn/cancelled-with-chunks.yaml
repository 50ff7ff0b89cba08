about: The last two chunks and the result cancelled arrive in one read.
steps:
  - expect: session/prompt
  - say: "CHUNK-A "
  - together:
      - say: "CHUNK-B "
      - say: CHUNK-C
      - end_turn: cancelled
then:
  - completes: prompt/accepts-stop-reasons
