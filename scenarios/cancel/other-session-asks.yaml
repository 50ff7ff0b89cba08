about: The user stops the first session's turn while the second has a permission request open.
needs: [asks_user]
steps:
  - expect: { as: first }
  - if: # a client may start an agent for each session
      flag: begun
      then: [end_turn]
      else:
        - set: begun
        - user: new_session
        - user: { prompt: { text: second-prompt, session: 2 } }
        - expect: { keyword: second-prompt, as: second, or_skip: the client ran no second turn on this connection }
        - ask_permission:
            user: allow
            as: usual
            answer: { result: {} }
        - ask_permission:
            params: { toolCall: { toolCallId: call-2 } }
            wait: false
            as: question
            answer: { result: { outcome: { outcome: "${usual.result.outcome.outcome}" } } }
            rule: cancel/only-its-turn
        - user: { cancel: { session: 1 } }
        - expect: { method: session/cancel, as: stop, or_skip: the client stops a turn without session/cancel }
        - check: { value: "${stop.params.sessionId}", is: "${first.params.sessionId}", rule: cancel/only-its-turn }
        - return_to: first
        - end_turn: cancelled
        - user: allow
        - await: question
        - return_to: second
        - end_turn
