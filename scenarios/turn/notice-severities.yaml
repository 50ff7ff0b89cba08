about: Notices of each severity come mid-turn, and one of an unknown severity.
needs: [capability: session.notices]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: notice, severity: info, title: A notice }
  - update: { sessionUpdate: notice, severity: warning, title: A notice }
  - update: { sessionUpdate: notice, severity: _fake_severity, title: A notice }
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: { text: TURN-ANSWER, rule: notice/presents }
  - completes: notice/presents
