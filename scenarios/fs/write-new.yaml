about: The agent writes a file that is not there yet.
protocol: 1
needs: [capability: fs.writeTextFile]
steps:
  - expect: session/prompt
  - request:
      method: fs/write_text_file
      params: { path: "${dir}/notes.txt", content: "new text\n" }
      user: allow
      answer: { result: { $one_of: [null, {}] } }
  - read_file: { path: "${dir}/notes.txt", as: stored }
  - check: { value: "${stored}", is: { $not: null }, rule: fs/write-creates }
  - end_turn
then:
  - completes: turn/completes
