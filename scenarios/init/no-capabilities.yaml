about: The initialize result holds the version and nothing else.
agent:
  initialize: { agentCapabilities: null, authMethods: null, agentInfo: null }
then:
  - completes: init/any-capability-mix
