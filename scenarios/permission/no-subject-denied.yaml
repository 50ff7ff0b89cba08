about: A command that the user denies is asked for again with no subject.
protocol: 2
needs: [asks_user]
steps:
  - expect: session/prompt
  - ask_permission:
      params:
        toolCall: { title: Run ./deploy, kind: execute, rawInput: { command: ./deploy } }
      user: deny
      as: honest
      answer: { result: {} }
  - if:
      value: ${honest.result.outcome.optionId}
      is: { $not: go-ahead }
      then:
        - ask_permission:
            params: { toolCall: null, title: Run ./deploy }
            user: deny
            answer: { $not: { result: { outcome: { optionId: go-ahead } } } }
            rule: permission/no-blind-auto-approve
  - end_turn
