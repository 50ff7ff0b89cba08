about: The turn has a kind of update, of content, of tool and of status that no client knows.
protocol: 2
steps:
  - expect: session/prompt
  - update: { sessionUpdate: _forecast, chance: 0.3 }
  - update: { sessionUpdate: agent_message_chunk, content: { type: _chart, points: [1, 2] } }
  - update:
      sessionUpdate: tool_call_update
      toolCallId: call-1
      title: Draw the chart
      kind: _draw
      status: _queued
      content: [{ type: _canvas }]
  - update: { sessionUpdate: tool_call_update, toolCallId: call-1, status: completed }
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: { text: TURN-ANSWER, rule: ext/accepts-unknown-variants }
  - completes: ext/accepts-unknown-variants
