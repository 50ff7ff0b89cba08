about: The last two chunks and an error arrive in one read.
steps:
  - expect: session/prompt
  - say: "CHUNK-A "
  - together:
      - say: "CHUNK-B "
      - say: CHUNK-C
      - reject: { code: -32603, message: Internal error }
then:
  - shows: { text: [CHUNK-A, CHUNK-B, CHUNK-C], given: CHUNK-A }
