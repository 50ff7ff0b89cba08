about: The agent reads files with awkward text, an awkward name, CRLF, no text and 110 kB, and a line far down.
protocol: 1
needs: [capability: fs.readTextFile]
params:
  awkward:
    text: "  indented first\n\n\n\ttab and trailing  \n'\\n' C:\\new \\\\ \\u0041\n100% %s {0} $1 $& <b> &amp;\n    max_tokens=4096,\nnaïve 日本語 😀 \u2028 \f end"
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/awkward.txt", text: "${awkward}\n" }
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/awkward.txt" }
      user: allow
      answer: { result: { content: { $one_of: ["${awkward}\n", "${awkward}"] } } }
      rule: fs/read-returns-content
  - write_file: { path: "${dir}/a b%20é#.txt", text: "named" }
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/a b%20é#.txt" }
      user: allow
      answer: { result: { content: { $one_of: ["named\n", "named"] } } }
      rule: fs/read-returns-content
  - write_file: { path: "${dir}/crlf.txt", text: "one\r\n\r\ntwo\r\n" }
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/crlf.txt" }
      user: allow
      answer: { result: { content: { $as_lf: { $one_of: ["one\n\ntwo\n", "one\n\ntwo"] } } } }
      rule: fs/read-returns-content
  - write_file: { path: "${dir}/empty.txt", text: "" }
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/empty.txt" }
      user: allow
      answer: { result: { content: "" } }
      rule: fs/read-returns-content
  - write_file: { path: "${dir}/long.txt", text: "${numbered_lines.5000}\n" }
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/long.txt" }
      user: allow
      answer: { result: { content: { $one_of: ["${numbered_lines.5000}\n", "${numbered_lines.5000}"] } } }
      rule: fs/read-returns-content
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/long.txt", line: 4000, limit: 1 }
      user: allow
      answer: { result: { content: { $one_of: ["  line 4000 é€😀\n", "  line 4000 é€😀"] } } }
      rule: fs/read-line-limit
  # A form feed and U+2028 end no line.
  - write_file: { path: "${dir}/breaks.txt", text: "one\ftwo\u2028three\n\nfour\n" }
  - request:
      method: fs/read_text_file
      params: { path: "${dir}/breaks.txt", line: 3, limit: 1 }
      user: allow
      answer: { result: { content: { $one_of: ["four\n", "four"] } } }
      rule: fs/read-line-limit
  - end_turn
then:
  - completes: turn/completes
