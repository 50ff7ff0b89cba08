about: A structured log line, which is a JSON object and no message, comes in the middle of a turn.
illegal: It writes something other than a message to stdout.
steps:
  - expect: session/prompt
  - send: { level: info, msg: the cache is cold }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: stdio/skips-noise
  - shows: { text: TURN-ANSWER, rule: stdio/skips-noise }
