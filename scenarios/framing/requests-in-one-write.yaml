about: Three requests arrive in one read, and each needs its answer.
steps:
  - expect: session/prompt
  - together: [probe, probe, probe]
  - end_turn
