about: A permission request and a custom request whose id is a number that needs more than 32 bits.
steps:
  - expect: session/prompt
  - ask_permission: { id: 4294967297, user: allow }
  - probe: { id: 4294967297 }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: rpc/echoes-id
