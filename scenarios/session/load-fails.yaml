about: A load fails because the agent has lost the session, and the user prompts again.
prompt: first-prompt
agent:
  initialize: { agentCapabilities: { sessionCapabilities: { resume: null } } }
on:
  - when: { keyword: first-prompt }
    steps:
      - end_turn
      - user: load
  - when: session/load
    times: 1
    steps:
      - reject: { code: -32002, message: Resource not found }
      - wait: 200ms # for the client to finish showing the history
      - user: { prompt: second-prompt }
  - when: { keyword: second-prompt }
    steps:
      - say: NEW-ANSWER
      - end_turn
