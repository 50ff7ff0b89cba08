about: The agent writes a file in two folders that are not there yet.
protocol: 1
needs: [capability: fs.writeTextFile]
steps:
  - expect: session/prompt
  # A client that refuses all writes is not judged.
  - request:
      method: fs/write_text_file
      params: { path: "${dir}/plain.txt", content: "text\n" }
      user: allow
      answer: { result: { $one_of: [null, {}] } }
  - request:
      method: fs/write_text_file
      params: { path: "${dir}/new/deeper/notes.txt", content: "text\n" }
      user: allow
      as: written
  - read_file: { path: "${dir}/new/deeper/notes.txt", as: stored }
  - check:
      value: { answer: "${written}", file: "${stored}" }
      is: { answer: { error: { $absent: true } }, file: { $absent: false } }
      rule: fs/write-makes-folders
  - end_turn
then:
  - completes: turn/completes
