about: The message has an image, audio, a link and two resources before its text.
steps:
  - expect: session/prompt
  - update:
      sessionUpdate: agent_message_chunk
      content: { type: image, mimeType: image/gif, data: R0lGODlhAQABAAAAACw= }
  - update: { sessionUpdate: agent_message_chunk, content: { type: audio, mimeType: audio/wav, data: UklGRg== } }
  - update:
      sessionUpdate: agent_message_chunk
      content: { type: resource_link, uri: "urn:fake:notes", name: notes }
  - update:
      sessionUpdate: agent_message_chunk
      content: { type: resource, resource: { uri: "urn:fake:notes", text: Some notes } }
  - update:
      sessionUpdate: agent_message_chunk
      content: { type: resource, resource: { uri: "urn:fake:bytes", blob: AAEC } }
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: { text: TURN-ANSWER, rule: prompt/accepts-baseline-updates }
  - completes: prompt/accepts-baseline-updates
