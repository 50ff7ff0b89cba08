about: After the result, the child and then the parent ask for permission.
needs: [capability: subagents, stays_open]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission: # shows that the client serves the parent's
      user: allow
      answer: { result: {} }
  - update: { sessionUpdate: subagent_update, sessionId: child-1, title: Tester, state: { state: running } }
  - end_turn
  - for_session:
      id: child-1
      steps:
        - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
        - ask_permission:
            user: allow
            answer: { error: { $absent: true } }
            rule: subagent/works-after-turn
            unanswered: subagent/works-after-turn
  - update: { sessionUpdate: subagent_update, sessionId: child-1, state: { state: idle, stopReason: end_turn } }
  - update: { sessionUpdate: tool_call, toolCallId: call-2, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      params: { toolCall: { toolCallId: call-2 } }
      user: allow
      answer: { error: { $absent: true } }
      rule: subagent/works-after-turn
      unanswered: subagent/works-after-turn
