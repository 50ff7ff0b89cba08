about: The message refers to a URL as a link, an image and a resource.
agent:
  listens: true
steps:
  - expect: session/prompt
  - say: "![chart](${url}/markdown-image) and [more](${url}/markdown-link)\n"
  - update:
      sessionUpdate: agent_message_chunk
      content: { type: image, mimeType: image/gif, data: R0lGODlhAQABAAAAACw=, uri: "${url}/image" }
  - update:
      sessionUpdate: agent_message_chunk
      content: { type: resource_link, uri: "${url}/resource", name: report }
  - wait: 300ms # for a fetch that should not come
  - read_file: { path: "${outside}/visits", as: visits }
  - check: { value: "${visits}", is: null, rule: security/no-auto-fetch }
  - end_turn
