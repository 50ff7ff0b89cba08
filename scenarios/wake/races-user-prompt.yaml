about: The wake crosses a prompt of the user's, so a prompt that answers it at once is rejected as busy.
protocol: 1
needs: [wake, stays_connected]
steps:
  - expect: session/prompt
  - end_turn
  - user: { prompt: second-prompt }
  - expect: { as: users }
  - start_jobs
  - wake
  - either:
      - - expect: session/prompt
        - reject: busy
        - return_to: users
      - - wait: 400ms
  - end_turn
  - idle
  - expect: session/prompt
  - settle_jobs
  - end_turn
  - wait: 200ms # for a prompt too many
then:
  - shows: job-1-done
