about: Each result and the answer's chunk have a `_meta` whose keys look familiar and whose values do not.
agent:
  initialize: { _meta: { "": [] }, agentCapabilities: { _meta: { terminal_output: 7 } } }
on:
  - when: session/new
    steps:
      - respond: { patch: { _meta: { sessionId: [1], session_id: 2 } } }
  - when: session/prompt
    steps:
      - update:
          sessionUpdate: agent_message_chunk
          content: { type: text, text: TURN-ANSWER, _meta: { type: 0.5, text: false } }
          _meta: { update: [null], usage: none }
      - respond: { patch: { _meta: { stopReason: {}, error: true } } }
then:
  - completes: ext/meta-opaque
  - shows: { text: TURN-ANSWER, rule: ext/meta-opaque }
