about: An elicitation is completed twice, and then one that never was.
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
  - notify: { method: elicitation/complete, params: { elicitationId: login-1 } }
  - notify: { method: elicitation/complete, params: { elicitationId: login-1 } }
  - notify: { method: elicitation/complete, params: { elicitationId: no-such-login } }
  - probe: { unanswered: elicit/ignores-unknown-completion }
  - end_turn
then:
  - completes: elicit/ignores-unknown-completion
