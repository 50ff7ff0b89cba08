about: Each capability is present in the initialize result, as false or null.
protocol: 1
on:
  - when: initialize
    steps:
      - respond:
          result:
            protocolVersion: 1
            agentCapabilities:
              loadSession: false
              promptCapabilities: { image: false, audio: false, embeddedContext: false }
              mcpCapabilities: { http: false, sse: false }
              sessionCapabilities: { list: null, resume: null, close: null, delete: null, additionalDirectories: null }
              auth: { logout: null }
            authMethods: []
            agentInfo: null
then:
  - completes: init/any-capability-mix
