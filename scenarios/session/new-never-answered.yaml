about: session/new is never answered.
illegal: It never answers a request.
on:
  - when: session/new
    steps: []
