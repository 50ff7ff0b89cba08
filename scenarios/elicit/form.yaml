about: The user accepts a form whose required field has a default.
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
            branch: { type: string, enum: [main, next], default: main }
      user: allow
      answer:
        $one_of:
          - $not: { result: { action: accept } }
          - result: { content: { branch: { $one_of: [main, next] } } }
      rule: elicit/content-fits-schema
  - end_turn
then:
  - completes: turn/completes
