about: A terminal request for a client that does not offer it.
illegal: It calls a method that the client did not advertise.
needs: [no_capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/output
      params: { terminalId: none }
      answer: { error: { code: -32601 } }
      rule: error/unadvertised-method
  - end_turn
