format: 1
about: The agent's side of a recorded conversation.
steps:
  - expect: initialize
  - respond:
      result:
        protocolVersion: 1
        agentCapabilities:
          loadSession: true
          promptCapabilities:
            image: true
            audio: true
            embeddedContext: true
          mcpCapabilities:
            http: true
            sse: true
          sessionCapabilities:
            list: {}
            resume: {}
            close: {}
            delete: {}
            title: {}
          auth:
            logout: {}
            status: {}
        authMethods:
          - id: fake-login
            name: Fake login
        agentInfo:
          name: acp-fake-agent
          version: "0.1.0"
  - expect: session/new
  - respond:
      result:
        sessionId: session-1
        modes:
          currentModeId: code
          availableModes:
            - id: code
              name: code
            - id: ask
              name: ask
        configOptions:
          - id: mode
            name: mode
            category: mode
            type: select
            currentValue: code
            options:
              - value: code
                name: code
              - value: ask
                name: ask
          - id: model
            name: model
            category: model
            type: select
            currentValue: fake-large
            options:
              - value: fake-large
                name: fake-large
              - value: fake-small
                name: fake-small
  - expect: session/prompt
  - together:
      - say: "Hello "
      - say: world
  - end_turn
then:
  - shows:
      text:
        - Hello
        - world
      repeats: true
