about: The agent reads a file that has characters of every length.
protocol: 1
needs: [capability: fs.readTextFile]
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/notes.txt", text: "one é\ntwo €\nthree 😀\n" }
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/notes.txt" }
      user: allow
      answer: { result: { content: { $one_of: ["one é\ntwo €\nthree 😀", "one é\ntwo €\nthree 😀\n"] } } }
      rule: fs/read-returns-content
  - end_turn
then:
  - completes: turn/completes
