about: The result arrives whole, and its newline in the next read.
steps:
  - expect: session/prompt
  - say: TURN-ANSWER
  - split:
      at: [-1]
      steps: [end_turn]
then:
  - shows: { text: TURN-ANSWER, rule: stdio/reassembles-frames }
  - completes: stdio/reassembles-frames
