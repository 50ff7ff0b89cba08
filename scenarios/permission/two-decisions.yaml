about: Two requests are open at the same time. The user denies the older one, and allows the other.
needs: [asks_user, driver]
steps:
  - expect: session/prompt
  - ask_permission:
      params: { toolCall: { toolCallId: call-1, title: Delete the build, kind: execute } }
      wait: false
      as: first
      answer: { result: { $not: { outcome: { optionId: go-ahead } } } }
      rule: permission/chosen-by-kind
  - ask_permission:
      params: { toolCall: { toolCallId: call-2, title: Run the tests, kind: execute } }
      wait: false
      as: second
  - user: deny
  - user: allow
  - await: first
  - await: second
  - end_turn
