steps:
  - expect: session/prompt
  - together: [say: "Hello ", say: world]
  - end_turn
