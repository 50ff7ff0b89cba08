about: An update takes each option away before the user's second prompt.
needs: [calls: session/set_config_option, stays_connected]
steps:
  - expect: session/prompt
  - update: { sessionUpdate: config_option_update, configOptions: [] }
  - end_turn
  - user: { prompt: second-prompt }
  - optional:
      - expect: session/prompt
      - end_turn
