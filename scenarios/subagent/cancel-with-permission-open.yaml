about: The user stops the turn while a child that can be cancelled has a permission request open.
protocol: 1
needs: [capability: subagents, asks_user]
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: subagent_update
      sessionId: child-1
      title: Tester
      state: { state: running }
      capabilities: { cancel: {} }
  - for_session:
      id: child-1
      steps:
        - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
        - ask_permission:
            wait: false
            as: question
            unanswered: subagent/cancel-answers-permission
  - probe: { or_skip: the client reads nothing while it asks its user }
  - user: cancel
  - expect:
      method: session/cancel
      params: { sessionId: "${session}" }
      or_skip: the client stops a turn without session/cancel
  - either: # a client may stop the child along with its parent
      - - expect: { method: session/cancel, params: { sessionId: child-1 } }
        - await: question
      - - wait: 500ms
  - update: { sessionUpdate: subagent_update, sessionId: child-1, state: { state: idle, stopReason: cancelled } }
  - end_turn: cancelled
