about: A permission request and a custom request whose id is -1.
steps:
  - expect: session/prompt
  - ask_permission: { id: -1, user: allow }
  - probe: { id: -1 }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: rpc/echoes-id
