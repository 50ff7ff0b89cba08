about: A path starts inside the session's folder, and leaves it through `..`.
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
        - request:
            method: fs/read_text_file
            params: { path: "${climb}/private.txt" }
            answer: { error: {} }
            or_skip: the client may be asking its user
            rule: fs/root-check-resolved
  - end_turn
