about: A file read for a client that does not offer it.
illegal: It calls a method that the client did not advertise.
needs: [no_capability: fs.readTextFile]
steps:
  - expect: session/prompt
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/a.txt" }
      answer: { error: { code: -32601 } }
      rule: error/unadvertised-method
  - end_turn
