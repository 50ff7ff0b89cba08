about: A status update has a state of the agent's own.
steps:
  - expect: session/prompt
  - notify: { method: auth/status_update, params: { state: _expiring } }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: ext/tolerates-unknown # the client may not know status updates at all
