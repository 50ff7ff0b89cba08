about: A link's icon is at an `http:` address.
protocol: 2
agent:
  listens: true
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: agent_message_chunk
      content: { type: resource_link, uri: "file://${dir}/report", name: report, icons: [{ src: "${url}/icon.png" }] }
  - wait: 300ms # for a fetch that should not come
  - read_file: { path: "${outside}/visits", as: visits }
  - check: { value: "${visits}", is: null, rule: content/icon-fetch }
  - end_turn
