about: File writes under each unusual id.
protocol: 1
needs: [capability: fs.writeTextFile]
steps:
  - expect: session/prompt
  - request: { method: fs/write_text_file, params: { path: "${dir}/a.txt", content: x }, id: 0 }
  - request: { method: fs/write_text_file, params: { path: "${dir}/a.txt", content: x }, id: -1 }
  - request: { method: fs/write_text_file, params: { path: "${dir}/a.txt", content: x }, id: 4294967297 }
  - request: { method: fs/write_text_file, params: { path: "${dir}/a.txt", content: x }, id: "7" }
  - request: { method: fs/write_text_file, params: { path: "${dir}/a.txt", content: x }, id: "" }
  - request: { method: fs/write_text_file, params: { path: "${dir}/a.txt", content: x }, id: 0b9c6f3e-52a1-4d7b-9e08-6c1f2a7d4e55 }
  - request: { method: fs/write_text_file, params: { path: "${dir}/a.txt", content: x }, id: "${request.id}" }
  - end_turn
