about: The agent exits between turns, and the one that is started in its place can only append to its system prompt.
needs: [stays_connected]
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
            - end_turn
            - wait: 200ms # for the client to finish its turn
            - user_once_gone: { prompt: second-prompt }
            - exit: 0
