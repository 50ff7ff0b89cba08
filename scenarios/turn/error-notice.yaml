about: A notice of severity error comes mid-turn, and the turn goes on.
needs: [capability: session.notices]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: notice, severity: error, title: An MCP server did not start }
  - silence: { for: 200ms, method: session/cancel, rule: notice/not-a-failure }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: notice/not-a-failure
