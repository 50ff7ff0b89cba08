about: The agent reads the first two lines.
protocol: 1
needs: [capability: fs.readTextFile]
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/notes.txt", text: "one\ntwo\nthree\nfour\nfive\n" }
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/notes.txt", limit: 2 }
      user: allow
      answer: { result: { content: { $one_of: ["one\ntwo", "one\ntwo\n"] } } }
      rule: fs/read-line-limit
  - end_turn
then:
  - completes: turn/completes
