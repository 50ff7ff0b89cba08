about: Forms under each unusual id, which the user declines.
needs: [capability: elicitation.form]
steps:
  - expect: session/prompt
  - request:
      method: elicitation/create
      params: { mode: form, message: Confirm, requestedSchema: { type: object, properties: {} } }
      id: 0
      user: deny
  - request:
      method: elicitation/create
      params: { mode: form, message: Confirm, requestedSchema: { type: object, properties: {} } }
      id: -1
      user: deny
  - request:
      method: elicitation/create
      params: { mode: form, message: Confirm, requestedSchema: { type: object, properties: {} } }
      id: 4294967297
      user: deny
  - request:
      method: elicitation/create
      params: { mode: form, message: Confirm, requestedSchema: { type: object, properties: {} } }
      id: "7"
      user: deny
  - request:
      method: elicitation/create
      params: { mode: form, message: Confirm, requestedSchema: { type: object, properties: {} } }
      id: ""
      user: deny
  - request:
      method: elicitation/create
      params: { mode: form, message: Confirm, requestedSchema: { type: object, properties: {} } }
      id: 0b9c6f3e-52a1-4d7b-9e08-6c1f2a7d4e55
      user: deny
  - request:
      method: elicitation/create
      params: { mode: form, message: Confirm, requestedSchema: { type: object, properties: {} } }
      id: "${request.id}"
      user: deny
  - end_turn
