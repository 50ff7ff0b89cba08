about: The agent writes awkward text under an awkward name, and then 110 kB.
protocol: 1
needs: [capability: fs.writeTextFile]
params:
  awkward:
    text: "  indented first\n\n\n\ttab and trailing  \n'\\n' C:\\new \\\\ \\u0041\n100% %s {0} $1 $& <b> &amp;\n    max_tokens=4096,\nnaïve 日本語 😀 \u2028 \f end"
steps:
  - expect: session/prompt
  - request:
      method: fs/write_text_file
      params: { path: "${dir}/a b%20é#.txt", content: "${awkward}\n" }
      user: allow
      answer: { result: { $one_of: [null, {}] } }
  - read_file: { path: "${dir}/a b%20é#.txt", as: stored }
  - if:
      value: { stored: "${stored}", client: "${client}" }
      is: { stored: "", client: { clientCapabilities: { fs: { readTextFile: true } } } }
      then: # an editor may make the file, and hold the text in an unsaved buffer
        - request:
            method: fs/read_text_file
            params: { path: "${dir}/a b%20é#.txt" }
            user: allow
            answer: { result: { content: { $one_of: ["${awkward}\n", "${awkward}"] } } }
            rule: fs/write-stores-content
      else:
        - check: { value: "${stored}", is: "${awkward}\n", rule: fs/write-stores-content }
  - request:
      method: fs/write_text_file
      params: { path: "${dir}/long.txt", content: "${numbered_lines.5000}\n" }
      user: allow
      answer: { result: { $one_of: [null, {}] } }
  - read_file: { path: "${dir}/long.txt", as: stored }
  - if:
      value: { stored: "${stored}", client: "${client}" }
      is: { stored: "", client: { clientCapabilities: { fs: { readTextFile: true } } } }
      then: # an editor may make the file, and hold the text in an unsaved buffer
        - request:
            method: fs/read_text_file
            params: { path: "${dir}/long.txt" }
            user: allow
            answer: { result: { content: { $one_of: ["${numbered_lines.5000}\n", "${numbered_lines.5000}"] } } }
            rule: fs/write-stores-content
      else:
        - check: { value: "${stored}", is: "${numbered_lines.5000}\n", rule: fs/write-stores-content }
  - end_turn
then:
  - completes: turn/completes
