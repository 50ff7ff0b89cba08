about: One read holds an update, the session/new result, and another update.
protocol: 1
on:
  - when: session/new
    steps:
      - together:
          - update: { sessionUpdate: current_mode_update, currentModeId: code }
          - respond
          - update:
              sessionUpdate: available_commands_update
              availableCommands: [{ name: review, description: Review the changes }]
then:
  - completes: session/early-updates
