about: The login on a terminal is killed, and so has no exit code.
needs: [capability: auth.terminal]
agent: { auth: required, login: dies }
steps:
  - if: { value: "${launch}", is: 1, then: [user: login] }
