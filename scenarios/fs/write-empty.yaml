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
  # Editors add a newline.
  - if:
      value: { stored: "${stored}", client: "${client}" }
      is:
        stored: { $not: { $one_of: ["", "\n"] } }
        client: { clientCapabilities: { fs: { readTextFile: true } } }
      then: # an editor may hold the text in an unsaved buffer
        - request:
            method: fs/read_text_file
            params: { path: "${dir}/notes.txt" }
            user: allow
            answer: { error: { $absent: true }, result: { content: { $one_of: ["", "\n"] } } }
            rule: fs/write-stores-content
      else:
        - check: { value: "${stored}", is: { $one_of: ["", "\n"] }, rule: fs/write-stores-content }
  - end_turn
then:
  - completes: turn/completes
