about: Background work asks for permission after the turn has ended.
protocol: 2
needs: [stays_open]
steps:
  - expect: session/prompt
  - ask_permission: # shows that the client serves one during a turn
      user: allow
      answer: { result: {} }
  - start_jobs
  - end_turn
  - ask_permission:
      params: { toolCall: { toolCallId: job-1 } }
      user: allow
      answer: { error: { $absent: true } }
      rule: stdio/any-time-traffic
      unanswered: stdio/any-time-traffic
  - settle_jobs
