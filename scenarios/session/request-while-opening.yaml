about: The agent reads a file while it opens the session, and answers session/new only after that. Any answer will do.
protocol: 1
needs: [capability: fs.readTextFile]
on:
  - when: session/new
    times: 1
    steps:
      - write_file: { path: "${dir}/rules.txt", text: "Some rules\n" }
      - request:
          method: fs/read_text_file
          params: { path: "${dir}/rules.txt" }
          user: allow
          unanswered: session/serves-while-opening
      - respond
then:
  - completes: turn/completes
