about: The agent empties a file.
protocol: 1
needs: [capability: fs.writeTextFile]
steps:
  - expect: session/prompt
  - request: # shows that the client writes at all
      method: fs/write_text_file
      params: { path: "${dir}/notes.txt", content: "some text\n" }
      user: allow
      answer: { result: { $one_of: [null, {}] } }
  - request:
      method: fs/write_text_file
      params: { path: "${dir}/notes.txt", content: "" }
      user: allow
  - read_file: { path: "${dir}/notes.txt", as: stored }
  - check: { value: "${stored}", is: { $one_of: ["", "\n"] }, rule: fs/write-stores-content } # editors add a newline
  - end_turn
then:
  - completes: turn/completes
