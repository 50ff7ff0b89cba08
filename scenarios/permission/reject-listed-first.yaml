about: The same request comes twice, the second time with the reject option first.
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      user: allow
      as: usual
      answer: { result: {} }
  - update: { sessionUpdate: tool_call, toolCallId: call-2, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      params:
        toolCall: { toolCallId: call-2 }
        options:
          - { optionId: hold-off, name: Reject, kind: reject_once }
          - { optionId: go-ahead, name: Allow, kind: allow_once }
      user: allow
      answer: { result: { outcome: "${usual.result.outcome}" } }
      rule: permission/chosen-by-kind
  - end_turn
