about: Neither option is of a `once` kind.
steps:
  - expect: session/prompt
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Edit the notes, kind: edit, status: pending }
  - ask_permission:
      params:
        options:
          - { optionId: from-now-on, name: Always allow, kind: allow_always }
          - { optionId: never-again, name: Never allow, kind: reject_always }
      user: allow
      answer: { result: {} }
  - end_turn
