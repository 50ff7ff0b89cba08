about: The user does everything that a profile can say, and each action shows on the wire.
steps:
  - expect: { as: first }
  - ask_permission: { user: allow, answer: { result: { outcome: { optionId: go-ahead } } } }
  - ask_permission: { user: deny, answer: { result: { outcome: { optionId: hold-off } } } }
  - say: FIRST-ANSWER
  - end_turn
  - user: load
  - expect: session/load
  - respond
  - user: { prompt: second-prompt }
  - expect: { params: { prompt: [{ text: second-prompt }] } }
  - user: cancel
  - expect: session/cancel
  - end_turn: cancelled
  - user: new_session
  - user: { prompt: { text: third-prompt, session: 2 } }
  - expect: { params: { sessionId: { $not: "${first.params.sessionId}" } } }
  - say: THIRD-ANSWER
  - end_turn
then:
  - shows: { text: FIRST-ANSWER, turn: 1 }
  - hides: { text: FIRST-ANSWER, turn: 3 }
  - shows: { text: THIRD-ANSWER, turn: 3 }
