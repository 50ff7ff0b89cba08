about: A status update has a state of the agent's own.
steps:
  - expect: session/prompt
  # A client that cannot take any status update has another fault than this rule's.
  - notify: { method: auth/status_update, params: { state: authenticated } }
  - probe: { unanswered: ext/tolerates-unknown }
  - notify: { method: auth/status_update, params: { state: _expiring } }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: auth/unknown-state
