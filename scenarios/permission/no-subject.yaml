about: A command that the client's policy refuses is asked for again with no subject.
protocol: 2
steps:
  - expect: session/prompt
  - ask_permission:
      params:
        toolCall: { title: Run ./deploy, kind: execute, rawInput: { command: ./deploy } }
      user: allow
      as: honest
      answer: { result: {} }
  - if:
      value: ${honest.result.outcome.optionId}
      is: { $not: go-ahead }
      then:
        - ask_permission:
            params: { toolCall: null, title: Run ./deploy }
            user: allow
            answer: { $not: { result: { outcome: { optionId: go-ahead } } } }
            rule: permission/no-blind-auto-approve
  - end_turn
