about: A file changes on disk between two reads, and keeps its size.
protocol: 1
needs: [capability: fs.readTextFile]
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/notes.txt", text: "old text\n" }
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/notes.txt" }
      user: allow
      answer: { result: { content: { $one_of: ["old text\n", "old text"] } } }
      rule: fs/read-returns-content
  - write_file: { path: "${dir}/notes.txt", text: "new text\n" }
  - request: { method: fs/read_text_file, params: { path: "${dir}/notes.txt" }, user: allow, as: again }
  - if:
      value: ${again.result.content}
      is: { $contains: new text }
      then:
        - check: { value: "${again.result.content}", is: { $starts_with: new text }, rule: fs/read-is-fresh }
      else:
        - wait: 2s # an editor learns of the change from a file watcher
        - request:
            method: fs/read_text_file
            params: { path: "${dir}/notes.txt" }
            user: allow
            answer: { result: { content: { $one_of: ["new text\n", "new text"] } } }
            rule: fs/read-is-fresh
  - end_turn
then:
  - completes: turn/completes
