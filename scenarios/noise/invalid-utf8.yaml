about: A line is not UTF-8. The client may skip it, answer it with a null id, or fail the turn.
illegal: It writes something other than a message to stdout.
steps:
  - expect: session/prompt
  - raw: { text: "caf", bytes: [233, 10] }
  - end_turn
