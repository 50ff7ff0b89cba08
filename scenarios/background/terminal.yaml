about: A terminal outlives the turn in silence, and then exits.
protocol: 2
steps:
  - expect: session/prompt
  - update: { sessionUpdate: terminal_update, terminalId: terminal-1, command: make watch, capabilities: { cancel: {} } }
  - update: { sessionUpdate: terminal_output_chunk, terminalId: terminal-1, data: d2F0Y2hpbmcK }
  - say: TURN-ANSWER
  - respond: { patch: { background: [{ type: terminal, terminalId: terminal-1 }] } }
  - wait: 400ms
  - update: { sessionUpdate: terminal_update, terminalId: terminal-1, exitStatus: { exitCode: 0 } }
  - state: idle
then:
  - shows: TURN-ANSWER
