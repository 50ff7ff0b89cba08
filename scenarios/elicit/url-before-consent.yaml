about: A URL is put to the user, who does not answer at first.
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
      wait: false
      as: question
  - probe: { or_skip: the client reads nothing while it asks its user }
  - wait: 300ms # for a fetch that should not come
  - read_file: { path: "${outside}/visits", as: visits }
  - check: { value: "${visits}", is: null, rule: elicit/no-fetch-without-consent }
  - user: allow
  - await: question
  - end_turn
