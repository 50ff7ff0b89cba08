about: One option is a boolean.
needs: [capability: session.configOptions.boolean]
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
              - { id: fast, name: Fast, type: boolean, currentValue: false }
then:
  - completes: init/any-capability-mix
