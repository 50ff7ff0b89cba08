about: The agent changes an option by itself during a turn.
needs: [displays: setting]
on:
  - when: session/new
    steps:
      - respond:
          patch:
            modes: null
            configOptions:
              - id: pace
                name: Pace
                type: select
                currentValue: slow
                options: [{ value: slow, name: slow }, { value: hasty, name: hasty }]
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: config_option_update
      configOptions:
        - id: pace
          name: Pace
          type: select
          currentValue: hasty
          options: [{ value: slow, name: slow }, { value: hasty, name: hasty }]
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: turn/completes
  - shows: { text: hasty, kind: setting, turn: 1, repeats: true, rule: display/shows-declared }
