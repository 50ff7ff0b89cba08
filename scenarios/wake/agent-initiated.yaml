about: A wake comes although no result announced any job.
protocol: 1
needs: [wake, stays_connected]
steps:
  - expect: session/prompt
  - end_turn
  - wake: agent-initiated
  - expect: session/prompt
  - say: WAKE-ANSWER
  - end_turn
then:
  - shows: WAKE-ANSWER
