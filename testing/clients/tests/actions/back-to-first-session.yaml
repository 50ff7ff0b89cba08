about: The user opens a second session, and prompts in the first.
steps:
  - expect: { as: first }
  - end_turn
  - user: new_session
  - user: { prompt: second-prompt }
  - expect: { params: { sessionId: "${first.params.sessionId}" } }
  - end_turn
