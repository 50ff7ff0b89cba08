about: The turn that fetches one batch starts another, which needs a prompt of its own.
protocol: 1
needs: [wake]
steps:
  - expect: session/prompt
  - start_jobs
  - end_turn
  - settle_jobs
  - expect: session/prompt
  - start_jobs
  - end_turn
  - settle_jobs
  - expect: session/prompt
  - end_turn
  - wait: 200ms # for a prompt too many
then:
  - shows: [job-1-done, job-2-done]
