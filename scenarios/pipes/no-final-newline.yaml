about: The result has no newline, and stdout ends after it. Taking it and reporting an error both pass; a hang does not.
protocol: 1
illegal: Each message has to end with a newline.
steps:
  - expect: session/prompt
  - say: TURN-ANSWER
  - raw: '{"jsonrpc":"2.0","id":${request_id},"result":{"stopReason":"end_turn"}}'
  - close_stdout
