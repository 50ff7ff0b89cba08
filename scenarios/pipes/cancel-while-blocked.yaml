about: The user stops a large prompt that is stuck in the pipe, and the agent then reads on. No frame may be torn.
protocol: 1
needs: [stays_connected]
params:
  size: { count: 300000 }
steps:
  - expect: session/prompt
  - stdin: pause
  - end_turn
  - user: { prompt: "second-prompt ${pad.size}" }
  - wait: 300ms # for the client to fill the pipe
  - background:
      - wait: 500ms # for the client to act on the cancel
      - stdin: resume
  - user: cancel
  - wait: 800ms
