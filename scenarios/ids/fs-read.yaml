about: File reads under each unusual id.
protocol: 1
needs: [capability: fs.readTextFile]
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/a.txt", text: some text }
  - request: { method: fs/read_text_file, params: { path: "${dir}/a.txt" }, id: 0 }
  - request: { method: fs/read_text_file, params: { path: "${dir}/a.txt" }, id: -1 }
  - request: { method: fs/read_text_file, params: { path: "${dir}/a.txt" }, id: 4294967297 }
  - request: { method: fs/read_text_file, params: { path: "${dir}/a.txt" }, id: "7" }
  - request: { method: fs/read_text_file, params: { path: "${dir}/a.txt" }, id: "" }
  - request: { method: fs/read_text_file, params: { path: "${dir}/a.txt" }, id: 0b9c6f3e-52a1-4d7b-9e08-6c1f2a7d4e55 }
  - request: { method: fs/read_text_file, params: { path: "${dir}/a.txt" }, id: "${request.id}" }
  - end_turn
