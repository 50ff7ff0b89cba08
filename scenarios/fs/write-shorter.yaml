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
  - if:
      value: { stored: "${stored}", client: "${client}" }
      is:
        stored: { $not: "é € 😀\n" }
        client: { clientCapabilities: { fs: { readTextFile: true } } }
      then: # an editor may hold the text in an unsaved buffer
        - request:
            method: fs/read_text_file
            params: { path: "${dir}/notes.txt" }
            user: allow
            answer: { error: { $absent: true }, result: { content: "é € 😀\n" } }
            rule: fs/write-stores-content
      else:
        - check: { value: "${stored}", is: "é € 😀\n", rule: fs/write-stores-content }
  - end_turn
then:
  - completes: turn/completes
