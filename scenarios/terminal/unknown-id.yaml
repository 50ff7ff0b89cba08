about: The agent names a terminal that never was.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request:
      method: terminal/output
      params: { terminalId: no-such-terminal }
      answer: { error: { code: -32002 } }
      rule: terminal/unknown-id
  - request:
      method: terminal/kill
      params: { terminalId: no-such-terminal }
      answer: { error: { code: -32002 } }
      rule: terminal/unknown-id
  - end_turn
then:
  - completes: turn/completes
