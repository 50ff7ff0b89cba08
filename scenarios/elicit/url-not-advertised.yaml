about: The agent sends a URL to a client that takes only forms.
illegal: An agent may use only the modes that the client advertises.
needs: [capability: elicitation.form, no_capability: elicitation.url]
agent:
  listens: true
steps:
  - expect: session/prompt
  - request:
      method: elicitation/create
      params:
        mode: url
        message: Log in
        elicitationId: login-1
        url: ${url}/login
      answer: { error: { code: -32602 } }
      rule: elicit/unadvertised-mode
      or_skip: the client may be asking its user
  - end_turn
