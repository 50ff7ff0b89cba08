about: One option has a category of the agent's own, and one has none.
on:
  - when: session/new
    steps:
      - respond:
          patch:
            configOptions:
              - id: model
                name: Model
                category: model
                type: select
                currentValue: fake-large
                options: [{ value: fake-large, name: Large }, { value: fake-small, name: Small }]
              - { id: mood, name: mood, category: _mood, type: select, currentValue: low, options: [{ value: low, name: Low }] }
              - { id: pace, name: pace, type: select, currentValue: low, options: [{ value: low, name: Low }] }
then:
  - completes: config/unknown-category
