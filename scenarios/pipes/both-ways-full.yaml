about: The agent writes a large frame while it is not reading the large answer that it asked for.
protocol: 1
needs: [capability: fs.readTextFile]
params:
  size: { count: 600000 }
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/large.txt", text: "${pad.size}" }
  - stdin: pause
  - background:
      - wait: 100ms # for the client to begin its answer
      - update: { sessionUpdate: tool_call, toolCallId: call-1, title: Read the log, rawOutput: "${pad.size}" }
      - stdin: resume
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/large.txt" }
      user: allow
      unanswered: stdio/reads-while-writing
  - end_turn
