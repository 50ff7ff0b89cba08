about: The session/new result and the session's first update arrive in one read.
steps:
  - expect: session/new
  - together:
      - respond
      - update:
          sessionUpdate: available_commands_update
          availableCommands: [{ name: review, description: Review the changes }]
  - expect: session/prompt
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: TURN-ANSWER
  - completes: stdio/reassembles-frames
