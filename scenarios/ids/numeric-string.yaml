about: A permission request and a custom request whose id is a string of digits.
steps:
  - expect: session/prompt
  - ask_permission: { id: "7", user: allow }
  - probe: { id: "7" }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: rpc/echoes-id
