about: The background list empties a moment before the follow-up starts.
protocol: 2
needs: [quiescence]
steps:
  - expect: session/prompt
  - start_subagents
  - end_turn
  - wait: 400ms
  - settle_subagents
  - wait: 50ms
  - busy
  - say: FOLLOW-UP
  - idle
