about: Lines that are JSON and no object come in the middle of a turn.
illegal: It writes something other than a message to stdout.
steps:
  - expect: session/prompt
  - raw: "42\n"
  - raw: "null\n"
  - raw: "\"ready\"\n"
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: stdio/skips-noise
  - shows: { text: TURN-ANSWER, rule: stdio/skips-noise }
