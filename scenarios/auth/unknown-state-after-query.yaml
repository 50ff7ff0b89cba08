about: A client that asks for the authentication status gets an update with a state of the agent's own.
needs: [calls: auth/status]
steps:
  - expect: session/prompt
  - notify: { method: auth/status_update, params: { state: _expiring } }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: auth/unknown-state
