about: The agent stops a child that has a permission request open.
protocol: 1
needs: [capability: subagents, asks_user]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: subagent_update, sessionId: child-1, title: Tester, state: { state: running } }
  - for_session:
      id: child-1
      steps:
        - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
        - ask_permission:
            wait: false
            as: question
            unanswered: subagent/dismisses-stale-request
  - probe: { or_skip: the client reads nothing while it asks its user }
  - update: { sessionUpdate: subagent_update, sessionId: child-1, state: { state: idle, stopReason: cancelled } }
  - await: question
  - end_turn
