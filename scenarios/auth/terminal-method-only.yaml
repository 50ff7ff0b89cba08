about: Authentication is required, the only method runs on a terminal, and the user does not pick it.
needs: [capability: auth.terminal]
agent: { auth: required, login: succeeds }
