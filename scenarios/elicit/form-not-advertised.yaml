about: The agent sends a form to a client that takes only URLs.
illegal: An agent may use only the modes that the client advertises.
needs: [capability: elicitation.url, no_capability: elicitation.form]
steps:
  - expect: session/prompt
  - request:
      method: elicitation/create
      params:
        mode: form
        message: Which branch?
        requestedSchema:
          type: object
          required: [branch]
          properties:
            branch: { type: string, enum: [main, next] }
      answer: { error: { code: -32602 } }
      rule: elicit/unadvertised-mode
      or_skip: the client may be asking its user
  - end_turn
