about: While session/new is open, the agent sends a URL that belongs to that request. The user declines.
needs: [capability: elicitation.url]
agent:
  listens: true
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
            mode: url
            message: Choose your team
            elicitationId: login-1
            url: ${url}/login
      - probe: { or_skip: the client reads nothing while it asks its user }
      - user: deny
      - wait: 300ms # for the answer
      - respond
