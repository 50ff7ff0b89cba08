about: A permission request and a custom request whose id is 0, which is false in many languages.
steps:
  - expect: session/prompt
  - ask_permission: { id: 0, user: allow }
  - probe: { id: 0 }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: rpc/echoes-id
