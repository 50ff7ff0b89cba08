about: A job settles after its turn, and the wake asks for a prompt.
protocol: 1
needs: [wake]
steps:
  - expect: session/prompt
  - start_jobs
  - end_turn
  - settle_jobs
  - expect: session/prompt
  - end_turn
  - wait: 200ms # for a prompt too many
then:
  - shows: job-1-done
