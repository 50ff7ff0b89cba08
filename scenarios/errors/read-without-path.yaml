about: A file read lacks its path.
protocol: 1
illegal: A required field is missing.
needs: [capability: fs.readTextFile]
steps:
  - expect: session/prompt
  - request:
      method: fs/read_text_file
      answer: { error: { code: -32602 } }
      rule: error/invalid-params
  - end_turn
