about: The turn is long, and never silent for long. Set `beats` and `gap` to outlast your own timeout.
params:
  beats: { count: 4 }
  gap: { duration: 200ms }
steps:
  - expect: session/prompt
  - repeat:
      times: ${beats}
      steps:
        - say: "working "
        - silence: { for: "${gap}", method: session/cancel, rule: turn/completes }
  - end_turn
then:
  - completes: turn/completes
