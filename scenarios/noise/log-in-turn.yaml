about: A log line comes in the middle of a turn.
illegal: It writes something other than a message to stdout.
steps:
  - expect: session/prompt
  - raw: "warning: the cache is cold\n"
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: stdio/skips-noise
  - shows: { text: TURN-ANSWER, rule: stdio/skips-noise }
