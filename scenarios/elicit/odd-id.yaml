about: The second URL has an id with spaces, slashes and characters that are not ASCII.
needs: [capability: elicitation.url]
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
      user: allow
      answer: { result: {} }
  - request:
      method: elicitation/create
      params:
        mode: url
        message: Log in
        elicitationId: "../0 é/😀 %s"
        url: ${url}/login
      user: allow
      answer: { error: { $absent: true } }
      rule: elicit/id-opaque
  - end_turn
