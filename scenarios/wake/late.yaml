about: The wake comes long after the result that announced its jobs.
protocol: 1
needs: [wake]
params:
  delay: { duration: 1500ms }
steps:
  - expect: session/prompt
  - start_jobs: 2
  - end_turn
  - wait: ${delay}
  - settle_jobs
  - expect: session/prompt
  - end_turn
  - wait: 200ms # for a prompt too many
then:
  - shows: job-1-done
