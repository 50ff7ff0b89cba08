about: A permission request and a custom request whose id is that of the client's open prompt.
steps:
  - expect: session/prompt
  - ask_permission: { id: "${request.id}", user: allow }
  - probe: { id: "${request.id}" }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: rpc/echoes-id
