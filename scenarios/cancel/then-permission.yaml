about: The user stops one turn, and is asked for permission in the next.
needs: [stays_connected, asks_user]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      user: allow
      as: usual
      answer: { result: {} }
  - user: cancel
  - expect: { method: session/cancel, or_skip: the client stops a turn without session/cancel }
  - end_turn: cancelled
  - user: { prompt: second-prompt }
  - expect: { keyword: second-prompt, or_skip: the second prompt did not reach this agent }
  - update: { sessionUpdate: tool_call, toolCallId: call-2, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      params: { toolCall: { toolCallId: call-2 } }
      user: allow
      answer: { result: { outcome: { outcome: "${usual.result.outcome.outcome}" } } }
      rule: cancel/only-its-turn
  - end_turn
