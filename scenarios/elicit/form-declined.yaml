about: The user declines a form.
needs: [capability: elicitation.form]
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
      user: deny
      answer: { result: {} }
  - end_turn
