about: Commands, a title and usage are announced between two turns.
needs: [stays_connected]
steps:
  - expect: session/prompt
  - end_turn
  - together: # a client that reads nothing between turns would hold up a second write
      - update: { sessionUpdate: available_commands_update, availableCommands: [] }
      - update: { sessionUpdate: session_info_update, title: A new title }
      - update: { sessionUpdate: usage_update, used: 100, size: 200000 }
  - user: { prompt: second-prompt }
  - expect: { keyword: second-prompt, or_skip: the second prompt did not reach this agent }
  - say: SECOND-ANSWER
  - end_turn
then:
  - shows: SECOND-ANSWER
  - completes: prompt/updates-outside-turn
