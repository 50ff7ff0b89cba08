about: One option has a type from a later version of the spec.
illegal: The v1 schema has no such type.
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
              - { id: heat, name: Heat, type: _slider, currentValue: 0.5 }
then:
  - completes: config/unknown-type
