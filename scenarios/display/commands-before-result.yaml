about: The session's commands are announced before the session/new result that names it, and never again.
needs: [displays: command]
on:
  - when: session/new
    steps:
      - update:
          sessionUpdate: available_commands_update
          availableCommands: [{ name: fake-early, description: Review the changes }]
      - respond
then:
  - completes: session/early-updates
  - shows: { text: fake-early, kind: command, repeats: true, rule: display/shows-declared }
