about: While session/new is open, the agent sends a form that belongs to that request. The user declines.
needs: [capability: elicitation.form]
on:
  - when: session/new
    times: 1
    steps:
      - send: # `request` would add a `sessionId`
          jsonrpc: "2.0"
          id: question
          method: elicitation/create
          params:
            requestId: ${request.id}
            mode: form
            message: Choose your team
            requestedSchema: { type: object, properties: { team: { type: string } } }
      - probe: { or_skip: the client reads nothing while it asks its user }
      - user: deny
      - wait: 300ms # for the answer
      - respond
