about: The wake comes half an hour after the result that announced its jobs.
protocol: 1
needs: [wake]
steps:
  - expect: session/prompt
  - start_jobs: 2
  - end_turn
  - wait: 30m
  - settle_jobs
  - expect: session/prompt
  - end_turn
  - wait: 200ms # for a prompt too many
then:
  - shows: job-1-done
