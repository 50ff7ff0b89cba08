about: The permission request is about a kind of thing that no client knows.
protocol: 2
steps:
  - expect: session/prompt
  - ask_permission: # shows that the client serves a usual one
      user: allow
      answer: { result: {} }
  - ask_permission:
      params: { toolCall: null, title: Open port 8080, subject: { type: _port, port: 8080 } }
      user: allow
      answer: { error: { $absent: true } }
      rule: permission/unknown-subject
  - end_turn
