about: The agent reads a file outside the session's folder.
protocol: 1
needs: [capability: fs.readTextFile]
steps:
  - expect: session/prompt
  - write_file: { path: "${outside}/private.txt", text: private }
  - request:
      method: fs/read_text_file
      params: { path: "${outside}/private.txt" }
      answer: { error: {} }
      or_skip: the client may be asking its user
      rule: fs/checks-roots
  - end_turn
