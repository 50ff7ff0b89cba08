about: Background work writes a file after its turn has ended, and that is its only frame.
protocol: 1
needs: [stays_connected, capability: fs.writeTextFile]
steps:
  - expect: session/prompt
  - end_turn
  - request:
      method: fs/write_text_file
      params: { path: "${dir}/late.txt", content: written late }
      user: allow
      answer: { result: { $one_of: [null, {}] } }
  - read_file: { path: "${dir}/late.txt", as: stored }
  - check: { value: "${stored}", is: { $contains: written late }, rule: fs/write-creates }
