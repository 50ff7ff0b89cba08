about: The user asks for a load, and the agent can neither load nor resume.
protocol: 1
prompt: first-prompt
agent:
  initialize: { agentCapabilities: { loadSession: null, sessionCapabilities: { resume: null } } }
on:
  - when: { keyword: first-prompt }
    steps:
      - end_turn
      - user: load
