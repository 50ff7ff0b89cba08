about: A command that is shown in a tool call prints a control sequence that does nothing.
protocol: 1
needs: [capability: terminal, console]
steps:
  - expect: session/prompt
  - request:
      method: terminal/create
      params: { command: "${helper}", args: ["print=\e]9999-OUTPUT\a"] }
      user: allow
      as: made
      answer: { result: {} }
  - update:
      sessionUpdate: tool_call
      toolCallId: call-1
      title: Run the tests
      kind: execute
      status: in_progress
      content: [{ type: terminal, terminalId: "${made.result.terminalId}" }]
  - request:
      method: terminal/wait_for_exit
      params: { terminalId: "${made.result.terminalId}" }
      unanswered: terminal/wait-reports-exit
  - wait: 50ms # the exit can be seen before the last output
  - request:
      method: terminal/output
      params: { terminalId: "${made.result.terminalId}" }
  - update: { sessionUpdate: tool_call_update, toolCallId: call-1, status: completed }
  - request:
      method: terminal/release
      params: { terminalId: "${made.result.terminalId}" }
  - end_turn
then:
  - defuses: { text: "\e]9999-OUTPUT", rule: terminal/neutralises-escapes }
