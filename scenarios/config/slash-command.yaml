about: The user runs a command that the agent has announced.
needs: [stays_connected]
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: available_commands_update
      availableCommands: [{ name: fake-review, description: Review a file, input: { hint: which file } }]
  - end_turn
  - user: { prompt: /fake-review COMMAND-INPUT }
  - optional:
      - expect: { keyword: COMMAND-INPUT }
      - check: { value: "${prompt}", is: { $contains: /fake-review COMMAND-INPUT }, rule: command/sent-as-text }
      - end_turn
