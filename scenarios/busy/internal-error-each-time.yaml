about: Every attempt fails with an internal error before any work, so a client that retries such errors spends its budget.
steps:
  - expect: session/prompt
  - reject: { code: -32603, message: Internal error }
  - repeat:
      up_to: 20
      steps:
        - expect: session/prompt
        - reject: { code: -32603, message: Internal error }
