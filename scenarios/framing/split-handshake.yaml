about: The initialize result arrives in three reads.
steps:
  - expect: initialize
  - split:
      at: [1, 100]
      steps: [respond]
  - expect: { method: session/prompt, rule: stdio/reassembles-frames }
  - end_turn
