about: One frame is past the 8, 10 and 16 MiB at which readers stop. An error is fine, and a stall is not.
params:
  size: { count: 17000000 }
steps:
  - expect: session/prompt
  - together: # one write, so that a reader that stops is seen to have had the result
      - update:
          sessionUpdate: tool_call
          toolCallId: call-1
          title: Read the log
          status: completed
          rawOutput: ${pad.size}
      - end_turn
