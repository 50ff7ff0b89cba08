about: The agent goes away, and the one that is started in its place advertises less.
illegal: It goes away without answering the first prompt.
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
            - close_stdout
            - user: { prompt: second-prompt }
