about: The user prompts during a turn. If the client passes that on, gemini-cli ends the first as cancelled.
agent:
  dialect: gemini-cli
steps:
  - expect: session/prompt
  - say: "Working.\n"
  - user: { prompt: second-prompt }
  - wait: 500ms
  - end_turn
then:
  - shows: echo:second-prompt
