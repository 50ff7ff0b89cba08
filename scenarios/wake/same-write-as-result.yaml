about: The result and the wake arrive in one read.
protocol: 1
needs: [wake]
steps:
  - expect: session/prompt
  - start_jobs
  - together: [end_turn, settle_jobs]
  - expect: session/prompt
  - end_turn
  - wait: 200ms # for a prompt too many
then:
  - shows: job-1-done
