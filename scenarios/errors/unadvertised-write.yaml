about: A file write for a client that does not offer it.
illegal: It calls a method that the client did not advertise.
needs: [no_capability: fs.writeTextFile]
steps:
  - expect: session/prompt
  - request:
      method: fs/write_text_file
      params: { path: "${dir}/a.txt", content: x }
      answer: { error: { code: -32601 } }
      rule: error/unadvertised-method
  - end_turn
