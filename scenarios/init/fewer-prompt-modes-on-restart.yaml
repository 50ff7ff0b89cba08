about: The agent goes away, and the one that is started in its place can only append to its system prompt.
illegal: It goes away without answering the first prompt.
agent:
  initialize: { agentCapabilities: { sessionCapabilities: { systemPrompt: {} } } }
on:
  - when: initialize
    steps:
      - if:
          flag: gone
          then: [respond]
          else:
            - respond: { patch: { agentCapabilities: { sessionCapabilities: { systemPrompt: { mode: { override: {} } } } } } }
  - when: session/prompt
    steps:
      - if:
          flag: gone
          then: [end_turn]
          else:
            - set: gone
            - close_stdout
            - user: { prompt: second-prompt }
