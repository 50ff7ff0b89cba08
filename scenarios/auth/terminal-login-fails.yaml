about: The login on a terminal exits with code 1.
needs: [capability: auth.terminal]
agent: { auth: required, login: fails }
steps:
  - if: { value: "${launch}", is: 1, then: [user: login] }
