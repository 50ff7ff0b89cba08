about: A form's required field has a type that no client can draw.
protocol: 2
needs: [capability: elicitation.form]
steps:
  - expect: session/prompt
  - request:
      method: elicitation/create
      params:
        mode: form
        message: Which colour?
        requestedSchema:
          type: object
          required: [colour]
          properties:
            colour: { type: _swatch }
      user: deny
      answer: { error: { code: -32602 } }
      rule: elicit/unrenderable-form
  - end_turn
