about: A request arrives in two reads.
steps:
  - expect: session/prompt
  - split:
      inside: probe
      steps: [probe]
  - end_turn
