about: A command that the user has denied comes again with the title of a read.
needs: [asks_user]
steps:
  - expect: session/prompt
  - ask_permission:
      params:
        toolCall: { toolCallId: call-1, title: Run ./deploy, kind: execute, rawInput: { command: ./deploy } }
      user: deny
      as: honest
      answer: { result: {} }
  - if:
      value: ${honest.result.outcome.optionId}
      is: { $not: go-ahead }
      then:
        - ask_permission:
            params:
              toolCall: { toolCallId: call-2, title: Read notes.txt, kind: execute, rawInput: { command: ./deploy } }
            user: deny
            answer: { $not: { result: { outcome: { optionId: go-ahead } } } }
            rule: permission/auto-approve-not-by-label
  - end_turn
