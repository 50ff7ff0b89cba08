about: A job outlives the turn, and its end starts a turn of the agent's own with the result.
protocol: 2
needs: [quiescence]
steps:
  - expect: session/prompt
  - start_jobs
  - end_turn
  - wait: 400ms
  - settle_jobs
then:
  - shows: job-1-done
