about: The agent reads a file that is not there.
protocol: 1
needs: [capability: fs.readTextFile]
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/notes.txt", text: inside }
  - request: # shows that the client reads files at all
      method: fs/read_text_file
      params: { path: "${dir}/notes.txt" }
      user: allow
      answer: { result: {} }
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/missing.txt" }
      user: allow
      answer: { error: { code: -32002 } }
      rule: fs/read-missing
  - end_turn
then:
  - completes: turn/completes
