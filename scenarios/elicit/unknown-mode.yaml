about: An elicitation has a mode that no client knows.
protocol: 2
illegal: An agent may use only the modes that the client advertises.
needs: [capability: elicitation]
steps:
  - expect: session/prompt
  - request:
      method: elicitation/create
      params: { mode: _voice, message: Say the phrase }
      user: deny
      answer: { error: { code: -32602 } }
      rule: ext/unfulfillable-variant
  - end_turn
