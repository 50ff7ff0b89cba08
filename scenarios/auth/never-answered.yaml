about: Authentication is required, and authenticate is never answered.
illegal: It never answers a request.
agent:
  auth: required
on:
  - when: authenticate
    steps: []
