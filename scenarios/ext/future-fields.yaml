about: Each result and the answer's chunk have a field from a later version of the spec.
protocol: 1
illegal: The fields are not in the spec, and not under `_meta`.
agent:
  initialize: { futureField: 1, agentCapabilities: { futureField: 1 } }
on:
  - when: session/new
    steps:
      - respond: { patch: { futureField: 1 } }
  - when: session/prompt
    steps:
      - update:
          sessionUpdate: agent_message_chunk
          content: { type: text, text: TURN-ANSWER, futureField: 1 }
          futureField: 1
      - respond: { patch: { futureField: 1 } }
then:
  - completes: ext/tolerates-unknown
  - shows: { text: TURN-ANSWER, rule: ext/tolerates-unknown }
