about: Each frame has a property that no client knows.
protocol: 2
agent:
  initialize: { futureField: 1, info: { futureField: 1 }, capabilities: { session: { futureField: 1 } } }
on:
  - when: session/new
    steps:
      - respond: { patch: { futureField: 1 } }
  - when: session/prompt
    steps:
      - state: { state: running, patch: { futureField: 1 } }
      - update:
          sessionUpdate: agent_message_chunk
          content: { type: text, text: TURN-ANSWER, futureField: 1 }
          futureField: 1
      - respond: { patch: { futureField: 1 } }
then:
  - shows: { text: TURN-ANSWER, rule: ext/ignores-unknown-fields }
  - completes: ext/ignores-unknown-fields
