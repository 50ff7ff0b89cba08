about: The user attaches a file and an image for an agent that takes only text and links. The client may refuse.
needs: [stays_connected]
agent:
  initialize: { agentCapabilities: { promptCapabilities: { image: false, audio: false, embeddedContext: false } } }
steps:
  - expect: session/prompt
  - write_file: { path: "${dir}/dot.gif", text: "GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;" }
  - write_file: { path: "${dir}/notes.txt", text: "${numbered_lines.500}" }
  - end_turn
  - user: { attach: "${dir}/notes.txt" }
  - user: { attach: "${dir}/dot.gif" }
  - user: { prompt: second-prompt }
  - optional:
      - expect: { keyword: second-prompt }
      - end_turn
