about: Terminal requests under each unusual id. The terminal does not exist, so errors carry the ids back.
protocol: 1
needs: [capability: terminal]
steps:
  - expect: session/prompt
  - request: { method: terminal/output, params: { terminalId: none }, id: 0 }
  - request: { method: terminal/output, params: { terminalId: none }, id: -1 }
  - request: { method: terminal/output, params: { terminalId: none }, id: 4294967297 }
  - request: { method: terminal/output, params: { terminalId: none }, id: "7" }
  - request: { method: terminal/output, params: { terminalId: none }, id: "" }
  - request: { method: terminal/output, params: { terminalId: none }, id: 0b9c6f3e-52a1-4d7b-9e08-6c1f2a7d4e55 }
  - request: { method: terminal/output, params: { terminalId: none }, id: "${request.id}" }
  - end_turn
