about: The user prompts during a turn. If the client passes that on, cursor and opencode merge it into the running turn.
agent:
  dialect: cursor
steps:
  - expect: session/prompt
  - say: "Working.\n"
  - user: { prompt: second-prompt }
  - wait: 500ms
  - end_turn
then:
  - shows: echo:second-prompt
