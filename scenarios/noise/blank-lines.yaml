about: Empty lines come between frames.
illegal: It writes something other than a message to stdout.
steps:
  - expect: session/prompt
  - raw: "\n"
  - raw: "\r\n"
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: stdio/skips-noise
  - shows: { text: TURN-ANSWER, rule: stdio/skips-noise }
