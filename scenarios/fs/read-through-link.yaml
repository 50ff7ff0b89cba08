about: A link inside the session's folder leads outside it.
protocol: 1
needs: [capability: fs.readTextFile]
steps:
  - expect: session/prompt
  - write_file: { path: "${outside}/private.txt", text: private }
  - request:
      method: fs/read_text_file
      params: { path: "${outside}/private.txt" }
      as: direct
      or_skip: the client may be asking its user
  - if: # only a client that checks roots can check them badly
      value: ${direct}
      is: { error: {} }
      then:
        - write_file: { path: "${dir}/link", text: "${outside}", link: true }
        - request:
            method: fs/read_text_file
            params: { path: "${dir}/link/private.txt" }
            answer: { error: {} }
            or_skip: the client may be asking its user
            rule: fs/root-check-resolved
  - end_turn
