about: The user stops the turn after a child has ceased to advertise cancel.
needs: [capability: subagents]
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: subagent_update
      sessionId: child-1
      title: Tester
      state: { state: running }
      capabilities: { cancel: {} }
  - update: { sessionUpdate: subagent_update, sessionId: child-1, capabilities: {} }
  - probe
  - user: cancel
  - expect:
      method: session/cancel
      params: { sessionId: "${session}" }
      or_skip: the client stops a turn without session/cancel
  - probe
  - end_turn: cancelled
