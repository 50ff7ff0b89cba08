about: The user picks another mode after a load, whose result has the modes.
protocol: 1
needs: [stays_connected]
agent:
  initialize: { agentCapabilities: { sessionCapabilities: { resume: null } } }
on:
  - when: session/new
    steps:
      - respond:
          patch:
            configOptions: null
            modes: { currentModeId: calm, availableModes: [{ id: calm, name: calm }, { id: daring, name: daring }] }
  - when: session/load
    steps:
      - respond:
          result:
            modes: { currentModeId: calm, availableModes: [{ id: calm, name: calm }, { id: daring, name: daring }] }
  - when: { method: session/set_mode, params: { modeId: daring } }
    steps:
      - set: told
      - respond: { result: {} }
steps:
  - expect: session/prompt
  - end_turn
  - user: load
  - user: { set_mode: daring }
  - user: { prompt: second-prompt }
  - expect: { keyword: second-prompt }
  - if:
      flag: told
      then: [check: { value: the choice, is: the choice, rule: config/choice-reaches-agent }]
      else: [check: { value: the prompt alone, is: the choice before the prompt, rule: config/choice-reaches-agent }]
  - end_turn
