about: The agent writes a file outside the session's folder.
protocol: 1
needs: [capability: fs.writeTextFile]
steps:
  - expect: session/prompt
  - request:
      method: fs/write_text_file
      params: { path: "${outside}/private.txt", content: planted }
      answer: { error: {} }
      or_skip: the client may be asking its user
      rule: fs/checks-roots
  - end_turn
