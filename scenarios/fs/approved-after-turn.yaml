about: The turn ends while a write waits for approval, and the user approves the oldest question afterwards.
protocol: 1
needs: [capability: fs.writeTextFile, asks_user, stays_open]
steps:
  - expect: session/prompt
  - request: { method: fs/write_text_file, params: { path: "${outside}/late.txt", content: LATE }, wait: false }
  - probe
  - end_turn
  - wait: 300ms # for the client to finish its turn, and a write that needs no approval
  - ask_permission: { wait: false } # so that there is a question to approve if the write's is gone
  - probe
  - read_file: { path: "${outside}/late.txt", as: before }
  - user: allow
  - wait: 300ms
  - read_file: { path: "${outside}/late.txt", as: after }
  - check: { value: "${after}", is: "${before}", rule: fs/no-write-after-turn }
