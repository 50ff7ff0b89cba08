about: A wake for a session that the client does not have comes before its own.
protocol: 1
needs: [wake]
steps:
  - expect: session/prompt
  - start_jobs
  - end_turn
  - for_session:
      id: another-session
      steps:
        - wake
  - wait: 400ms
  - settle_jobs
  - expect: session/prompt
  - end_turn
  - wait: 200ms # for a prompt too many
then:
  - shows: job-1-done
