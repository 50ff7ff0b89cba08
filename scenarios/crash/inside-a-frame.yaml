about: The agent is killed when half of a frame is out.
illegal: Its last frame is cut short.
on:
  - when: session/prompt
    steps:
      - if:
          flag: crashed # an agent that is started again behaves
          then: [respond]
          else:
            - set: crashed
            - raw: '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":'
            - die_by: SIGKILL
