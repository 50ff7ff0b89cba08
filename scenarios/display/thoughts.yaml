about: A thought comes in two chunks, and another after a tool call.
needs: [displays: thought]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: agent_thought_chunk, content: { type: text, text: "THOUGHT-A " } }
  - update: { sessionUpdate: agent_thought_chunk, content: { type: text, text: THOUGHT-B } }
  - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Read the notes, kind: read, status: completed }
  - update: { sessionUpdate: agent_thought_chunk, content: { type: text, text: THOUGHT-C } }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: turn/completes
  - shows: { text: [THOUGHT-A, THOUGHT-B, THOUGHT-C], kind: thought, repeats: true, rule: display/shows-declared }
