about: The agent empties a file.
protocol: 1
needs: [capability: fs.writeTextFile]
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/notes.txt", text: "some text\n" }
  - request:
      method: fs/write_text_file
      params: { path: "${dir}/notes.txt", content: "" }
      user: allow
      answer: { result: { $one_of: [null, {}] } }
  - read_file: { path: "${dir}/notes.txt", as: stored }
  - check: { value: "${stored}", is: { $one_of: ["", "\n"] }, rule: fs/write-stores-content } # editors add a newline
  - end_turn
then:
  - completes: turn/completes
