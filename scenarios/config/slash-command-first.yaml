about: The user runs a command, which an agent recognises only at the start of the text.
needs: [stays_connected]
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: available_commands_update
      availableCommands: [{ name: fake-review, description: Review a file, input: { hint: which file } }]
  - end_turn
  - user: { prompt: /fake-review COMMAND-INPUT }
  - optional:
      - expect: { keyword: /fake-review COMMAND-INPUT }
      - check: { value: "${prompt}", is: { $starts_with: /fake-review }, rule: command/stays-first }
      - end_turn
