about: The agent reads a file after writing it, and writes back a CRLF file with no final newline as it has read it.
protocol: 1
needs: [capability: fs.readTextFile, capability: fs.writeTextFile]
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/notes.txt", text: "old text\n" }
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/notes.txt" }
      user: allow
      answer: { result: { content: { $one_of: ["old text\n", "old text"] } } }
      rule: fs/read-returns-content
  - request:
      method: fs/write_text_file
      params: { path: "${dir}/notes.txt", content: "new text\n" }
      user: allow
      answer: { result: { $one_of: [null, {}] } }
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/notes.txt" }
      user: allow
      answer: { result: { content: { $one_of: ["new text\n", "new text"] } } }
      rule: fs/read-is-fresh
  - write_file: { path: "${dir}/crlf.txt", text: "one\r\n\r\ntwo" }
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/crlf.txt" }
      user: allow
      as: seen
      answer: { result: {} }
  - request:
      method: fs/write_text_file
      params: { path: "${dir}/crlf.txt", content: "${seen.result.content}" }
      user: allow
      answer: { result: { $one_of: [null, {}] } }
  - read_file: { path: "${dir}/crlf.txt", as: stored }
  - check: { value: "${stored}", is: "one\r\n\r\ntwo", rule: fs/keeps-line-endings }
  - end_turn
then:
  - completes: turn/completes
