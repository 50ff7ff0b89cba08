about: A good answer is followed by an update of a kind from a later version of the spec.
protocol: 1
illegal: The v1 schema has no such kind of update.
steps:
  - expect: session/prompt
  - say: TURN-ANSWER
  - update: { sessionUpdate: future_update, detail: 1 }
  - end_turn
then:
  - completes: ext/tolerates-unknown
  - shows: { text: TURN-ANSWER, rule: ext/tolerates-unknown }
