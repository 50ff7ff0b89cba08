about: The user prompts during a turn. If the client passes that on, copilot drops the first and ends it with end_turn.
agent:
  dialect: copilot
steps:
  - expect: session/prompt
  - say: "Working.\n"
  - user: { prompt: second-prompt }
  - wait: 500ms
  - end_turn
then:
  - shows: echo:second-prompt
