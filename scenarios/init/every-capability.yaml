about: The agent advertises every stable capability.
agent:
  initialize:
    agentCapabilities:
      sessionCapabilities: { additionalDirectories: {}, systemPrompt: { mode: { override: {} } } }
then:
  - completes: init/any-capability-mix
