about: Reads of two files with the same name are open at the same time.
protocol: 1
needs: [capability: fs.readTextFile]
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/one/notes.txt", text: "${numbered_lines.2000}\n" }
  - write_file: { path: "${dir}/two/notes.txt", text: "other text\n" }
  - together:
      - request:
          method: fs/read_text_file
          params: { path: "${dir}/one/notes.txt" }
          wait: false
          as: one
          answer: { result: { content: { $one_of: ["${numbered_lines.2000}\n", "${numbered_lines.2000}"] } } }
          rule: fs/read-returns-content
      - request:
          method: fs/read_text_file
          params: { path: "${dir}/two/notes.txt" }
          wait: false
          as: two
          answer: { result: { content: { $one_of: ["other text\n", "other text"] } } }
          rule: fs/read-returns-content
  - user: allow
  - user: allow
  - await: one
  - await: two
  - end_turn
then:
  - completes: turn/completes
