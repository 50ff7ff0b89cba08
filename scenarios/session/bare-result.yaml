about: The session/new result has no modes and no options.
on:
  - when: session/new
    steps:
      - respond: { patch: { modes: null, configOptions: null } }
then:
  - completes: init/any-capability-mix
