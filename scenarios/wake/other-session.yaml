about: The wake is for the first session, and the user has moved on to a second.
protocol: 1
needs: [wake, stays_connected]
steps:
  - expect: { as: first }
  - start_jobs
  - end_turn
  - user: new_session
  - user: { prompt: { text: second-prompt, session: 2 } }
  - expect:
      params: { sessionId: { $not: "${first.params.sessionId}" } }
      or_skip: the client opened no second session on this connection
  - end_turn
  - return_to: first
  - settle_jobs
  - expect: { params: { sessionId: "${session}" } }
  - end_turn
  - wait: 200ms # for a prompt too many
