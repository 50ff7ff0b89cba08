about: The agent closes its stdin between two turns and lives on, so the client's next write fails.
protocol: 1
needs: [stays_open]
on:
  - when: session/prompt
    steps:
      - if:
          flag: closed # an agent that is started again behaves
          then: [respond]
          else:
            - set: closed
            - stdin: close
            - end_turn
            - user: { prompt: second-prompt }
            - wait: 1s
            - exit: 1 # some runtimes report a failed write only now
then:
  - survives: crash/client-survives
