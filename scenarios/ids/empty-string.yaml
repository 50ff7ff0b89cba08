about: A permission request and a custom request whose id is the empty string.
steps:
  - expect: session/prompt
  - ask_permission: { id: "", user: allow }
  - probe: { id: "" }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: rpc/echoes-id
