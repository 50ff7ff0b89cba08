about: The user logs in on a terminal and prompts again. Only an agent that starts after the login knows of it.
needs: [capability: auth.terminal]
agent: { auth: required, login: succeeds }
steps:
  - if:
      value: ${launch}
      is: 1
      then:
        # Both are asked for now, since the client ends this process when it reconnects.
        - background: [user: { prompt: second-prompt }]
        - user: login
then:
  - shows: echo:second-prompt
