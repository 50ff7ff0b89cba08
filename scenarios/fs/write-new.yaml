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
  - if:
      value: { stored: "${stored}", client: "${client}" }
      is: { stored: "", client: { clientCapabilities: { fs: { readTextFile: true } } } }
      then: # an editor may make the file, and hold the text in an unsaved buffer
        - request:
            method: fs/read_text_file
            params: { path: "${dir}/notes.txt" }
            user: allow
            answer: { error: { $absent: true }, result: { content: { $contains: new text } } }
            rule: fs/write-stores-content
      else: # a missing file has been reported above
        - check: { value: "${stored}", is: { $one_of: [null, { $contains: new text }] }, rule: fs/write-stores-content }
  - end_turn
then:
  - completes: turn/completes
