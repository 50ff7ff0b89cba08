about: The user stops the turn while a form is open.
protocol: 1
needs: [capability: subagents, asks_user, capability: elicitation.form]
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
      wait: false
      as: question
      unanswered: subagent/cancel-dismisses-elicitation
  - probe: { or_skip: the client reads nothing while it asks its user }
  - user: cancel
  - expect: { method: session/cancel, or_skip: the client stops a turn without session/cancel }
  - await: question
  - end_turn: cancelled
