about: One batch is announced three times, before, during and after the turn that fetches it.
protocol: 1
needs: [wake, stays_connected]
steps:
  - expect: session/prompt
  - start_jobs
  - end_turn
  - settle_jobs
  - expect: session/prompt
  - wake: { same_batch: true }
  - end_turn
  - wake: { same_batch: true }
  - wait: 400ms # for a prompt too many
then:
  - shows: job-1-done
