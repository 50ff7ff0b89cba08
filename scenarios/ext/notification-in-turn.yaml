about: Custom notifications come in the middle of a turn, with a session, with other params and with none.
steps:
  - expect: session/prompt
  - notify: { method: _fake/progress, params: { sessionId: "${session}" } }
  - notify: { method: _fake/progress, params: { percent: 50 } }
  - notify: _fake/progress
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: ext/tolerates-unknown
  - shows: { text: TURN-ANSWER, rule: ext/tolerates-unknown }
