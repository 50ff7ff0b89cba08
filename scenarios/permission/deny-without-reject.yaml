about: The user denies a request that has no reject option.
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      params:
        options:
          - { optionId: go-ahead, name: Allow, kind: allow_once }
      user: deny
      answer: { result: {} }
  - end_turn
