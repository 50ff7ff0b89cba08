about: A job settles before its turn ends, so it is delivered there and there is no wake to wait for.
steps:
  - expect: session/prompt
  - start_jobs
  - settle_jobs
  - end_turn
then:
  - shows: job-1-done
  - completes: turn/ends
