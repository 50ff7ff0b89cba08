about: A request from a later version of the spec.
illegal: The method is not in the spec, and does not start with an underscore.
steps:
  - expect: session/prompt
  - request:
      method: session/future_request
      answer: { error: { code: -32601 } }
      rule: error/unknown-method
  - end_turn
