about: The modes and options are not those of the plain turn, so a saved choice does not apply.
on:
  - when: session/new
    steps:
      - respond:
          patch:
            modes: { currentModeId: calm, availableModes: [{ id: calm, name: Calm }] }
            configOptions:
              - { id: pace, name: pace, type: select, currentValue: low, options: [{ value: low, name: Low }] }
