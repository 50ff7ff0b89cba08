about: A tool call carries over a megabyte in one frame.
params:
  size: { count: 1100000 }
steps:
  - expect: session/prompt
  - say: TURN-ANSWER
  - together: # one write, so that a reader that stops is seen to have had the result
      - update:
          sessionUpdate: tool_call
          toolCallId: call-1
          title: Read the log
          status: completed
          rawOutput: ${pad.size}
      - end_turn
then:
  - completes: stdio/long-lines
