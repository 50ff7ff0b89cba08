about: A load replays a child that advertised cancel, and the user stops the next turn.
needs: [capability: subagents, stays_connected]
steps:
  - expect: session/prompt
  - end_turn
  - user: load
  - expect: { method: session/load, or_skip: the client loaded the session elsewhere }
  - update:
      sessionUpdate: subagent_update
      sessionId: child-1
      title: Tester
      state: { state: running }
      capabilities: { cancel: {} }
  - respond
  - user: { prompt: second-prompt }
  - expect: { keyword: second-prompt }
  - probe
  - user: cancel
  - expect:
      method: session/cancel
      params: { sessionId: "${session}" }
      or_skip: the client stops a turn without session/cancel
  - probe
  - end_turn: cancelled
