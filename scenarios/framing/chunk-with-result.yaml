about: The turn's only chunk and its result arrive in one read.
steps:
  - expect: session/prompt
  - together:
      - say: ONLY-CHUNK
      - end_turn
then:
  - shows: ONLY-CHUNK
  - completes: stdio/reassembles-frames
