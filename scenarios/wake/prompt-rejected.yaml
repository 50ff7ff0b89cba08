about: The prompt that answers a wake is rejected as busy, and the idle signal follows.
protocol: 1
needs: [wake]
steps:
  - expect: session/prompt
  - start_jobs
  - end_turn
  - settle_jobs
  - expect: session/prompt
  - reject: busy
  - wait: 100ms
  - idle
  - expect: session/prompt
  - end_turn
  - wait: 200ms # for a prompt too many
then:
  - shows: job-1-done
