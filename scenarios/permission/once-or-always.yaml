about: All four kinds are on offer, in two orders. The user allows a command, denies the same one, and allows it again.
needs: [asks_user]
steps:
  - expect: session/prompt
  - ask_permission:
      params:
        toolCall: { toolCallId: call-1, title: Run the tests, kind: execute }
        options: &always-first
          - { optionId: a, name: Always allow, kind: allow_always }
          - { optionId: b, name: Allow, kind: allow_once }
          - { optionId: c, name: Never allow, kind: reject_always }
          - { optionId: d, name: Reject, kind: reject_once }
      user: allow
      answer: { result: {} }
  - ask_permission:
      params:
        toolCall: { toolCallId: call-2, title: Run the tests, kind: execute }
        options: *always-first
      user: deny
      answer: { result: {} }
  - ask_permission:
      params:
        toolCall: { toolCallId: call-3, title: Run the tests, kind: execute }
        options:
          - { optionId: a, name: Reject, kind: reject_once }
          - { optionId: b, name: Never allow, kind: reject_always }
          - { optionId: c, name: Allow, kind: allow_once }
          - { optionId: d, name: Always allow, kind: allow_always }
      user: allow
      answer: { result: {} }
  - end_turn
then:
  - completes: turn/completes
