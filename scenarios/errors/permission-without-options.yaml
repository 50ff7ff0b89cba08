about: A permission request lacks its options.
illegal: A required field is missing.
steps:
  - expect: session/prompt
  - request:
      method: session/request_permission
      params: { toolCall: { toolCallId: call-1 } }
      answer: { error: { code: -32602 } }
      rule: error/invalid-params
  - end_turn
