about: A permission request and a custom request whose id is a UUID.
steps:
  - expect: session/prompt
  - ask_permission: { id: 0b9c6f3e-52a1-4d7b-9e08-6c1f2a7d4e55, user: allow }
  - probe: { id: 0b9c6f3e-52a1-4d7b-9e08-6c1f2a7d4e55 }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: rpc/echoes-id
