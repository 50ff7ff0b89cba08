about: The user prompts during a turn. If the client passes that on, hermes ends it at once and does its work in the first turn.
agent:
  dialect: hermes
steps:
  - expect: session/prompt
  - say: "Working.\n"
  - user: { prompt: second-prompt }
  - wait: 500ms
  - end_turn
then:
  - shows: echo:second-prompt
