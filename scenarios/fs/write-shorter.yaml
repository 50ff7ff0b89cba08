about: The agent replaces a long text with a short one that is not ASCII.
protocol: 1
needs: [capability: fs.writeTextFile]
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/notes.txt", text: "a much longer text\nof two lines\n" }
  - request:
      method: fs/write_text_file
      params: { path: "${dir}/notes.txt", content: "é € 😀\n" }
      user: allow
      answer: { result: { $one_of: [null, {}] } }
  - read_file: { path: "${dir}/notes.txt", as: stored }
  - check: { value: "${stored}", is: "é € 😀\n", rule: fs/write-stores-content }
  - end_turn
then:
  - completes: turn/completes
