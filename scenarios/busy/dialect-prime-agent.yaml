about: The user prompts during a turn. If the client passes that on, Prime Agent fails it with an internal error.
agent:
  dialect: prime-agent
steps:
  - expect: session/prompt
  - say: "Working.\n"
  - user: { prompt: second-prompt }
  - wait: 500ms
  - end_turn
then:
  - shows: echo:second-prompt
