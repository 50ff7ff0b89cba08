about: A child asks for permission, with the same tool call id as its parent.
needs: [capability: subagents]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission: # shows that the client serves the parent's
      user: allow
      answer: { result: {} }
  - update: { sessionUpdate: subagent_update, sessionId: child-1, title: Tester, state: { state: running } }
  - for_session:
      id: child-1
      steps:
        - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
        - ask_permission:
            user: allow
            answer: { error: { $absent: true } }
            rule: subagent/answers-child-requests
  - update: { sessionUpdate: subagent_update, sessionId: child-1, state: { state: idle, stopReason: end_turn } }
  - end_turn
then:
  - completes: turn/completes
