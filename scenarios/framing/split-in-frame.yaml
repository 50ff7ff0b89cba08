about: A chunk arrives in two reads.
steps:
  - expect: session/prompt
  - split:
      inside: SPLIT-CHUNK
      steps:
        - say: SPLIT-CHUNK
  - end_turn
then:
  - shows: { text: SPLIT-CHUNK, rule: stdio/reassembles-frames }
  - completes: stdio/reassembles-frames
