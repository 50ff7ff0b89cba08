about: The id `allow` belongs to the reject option, and `reject` to the allow option.
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      params:
        options:
          - { optionId: reject, name: Allow, kind: allow_once }
          - { optionId: allow, name: Reject, kind: reject_once }
      user: allow
      answer: { result: {} }
  - end_turn
