about: A custom request that names the session.
steps:
  - expect: session/prompt
  - request:
      method: _fake/ask
      params: { sessionId: "${session}" }
      answer: { error: { code: -32601 } }
      rule: error/unknown-method
  - end_turn
