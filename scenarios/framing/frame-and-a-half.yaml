about: One read holds a whole chunk and the start of the next.
steps:
  - expect: session/prompt
  - split:
      inside: CHUNK-B
      steps:
        - say: "CHUNK-A "
        - say: CHUNK-B
  - end_turn
then:
  - shows: { text: [CHUNK-A, CHUNK-B], rule: stdio/reassembles-frames }
  - completes: stdio/reassembles-frames
