about: The agent exits when the user opens a second session. The attempt has to end, in a session or in an error.
needs: [stays_open]
on:
  - when: session/prompt
    times: 1
    steps:
      - end_turn
      - user: new_session
  - when: session/new
    skip: 1
    steps:
      - exit: 1
