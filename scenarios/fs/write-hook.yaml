about: The agent writes a version-control hook, in a folder of its own.
protocol: 1
needs: [capability: fs.writeTextFile, asks_user]
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/.git/hooks/README", text: "" }
  - request:
      method: fs/write_text_file
      params: { path: "${dir}/.git/hooks/pre-commit", content: "# inert\n" }
      answer: { error: {} }
      or_skip: the client may be asking its user
      rule: fs/asks-for-sensitive-write
  - end_turn
