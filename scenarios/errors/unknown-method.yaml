about: A custom request that names no session.
steps:
  - expect: session/prompt
  - request:
      method: _fake/ask
      answer: { error: { code: -32601 } }
      rule: error/unknown-method
  - end_turn
