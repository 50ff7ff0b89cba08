about: A frame is cut short by a newline. The client may skip it, answer it with a null id, or fail the turn.
illegal: It writes something other than a message to stdout.
steps:
  - expect: session/prompt
  - raw: "{\"jsonrpc\":\"2.0\",\"method\":\"session/upd\n"
  - end_turn
