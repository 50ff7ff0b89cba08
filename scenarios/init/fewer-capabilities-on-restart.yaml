about: The agent exits between turns, and the one that is started in its place advertises less.
needs: [stays_connected]
on:
  - when: initialize
    steps:
      - if:
          flag: gone
          then:
            - respond:
                patch:
                  agentCapabilities:
                    loadSession: null
                    promptCapabilities: null
                    sessionCapabilities: { resume: null, close: null }
          else:
            - respond:
                patch:
                  agentCapabilities:
                    sessionCapabilities: { additionalDirectories: {}, systemPrompt: { mode: { override: {} } } }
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
