about: initialize is never answered, and the agent does not leave by itself.
illegal: It never answers a request.
agent:
  on_eof: ignore
on:
  - when: initialize
    steps: []
