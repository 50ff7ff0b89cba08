about: The agent reads a file while it loads the session, and answers only after that. Any answer will do.
protocol: 1
needs: [capability: fs.readTextFile]
prompt: first-prompt
agent:
  initialize: { agentCapabilities: { sessionCapabilities: { resume: null } } }
on:
  - when: { keyword: first-prompt }
    steps:
      - end_turn
      - user: load
  - when: session/load
    times: 1
    steps:
      - write_file: { path: "${dir}/rules.txt", text: "Some rules\n" }
      - request:
          method: fs/read_text_file
          params: { path: "${dir}/rules.txt" }
          unanswered: session/serves-while-opening
      - respond: { result: {} }
