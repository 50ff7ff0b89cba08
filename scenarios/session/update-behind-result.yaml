about: An update follows the session/new result in a write of its own.
on:
  - when: session/new
    steps:
      - respond
      - update:
          sessionUpdate: available_commands_update
          availableCommands: [{ name: review, description: Review the changes }]
then:
  - completes: session/early-updates
