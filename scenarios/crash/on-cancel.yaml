about: The agent exits in place of confirming a cancel.
on:
  - when: session/prompt
    steps:
      - if:
          flag: crashed # an agent that is started again behaves
          then: [respond]
          else:
            - set: crashed
            - say: "Working. "
            - user: cancel
            - expect: session/cancel
            - exit: 1
