about: The session's commands are announced before the session/new result that names it.
on:
  - when: session/new
    steps:
      - update:
          sessionUpdate: available_commands_update
          availableCommands: [{ name: review, description: Review the changes }]
      - respond
then:
  - completes: session/early-updates
