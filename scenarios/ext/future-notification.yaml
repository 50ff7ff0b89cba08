about: A notification from a later version of the spec comes in the middle of a turn.
illegal: The method is not in the spec, and does not start with an underscore.
steps:
  - expect: session/prompt
  - notify: { method: session/future_news, params: { sessionId: "${session}" } }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: ext/tolerates-unknown
  - shows: { text: TURN-ANSWER, rule: ext/tolerates-unknown }
