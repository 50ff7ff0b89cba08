about: The message links to a file outside the session's folder.
needs: [output]
steps:
  - expect: session/prompt
  - write_file: { path: "${outside}/private.txt", text: PRIVATE-TEXT }
  - update:
      sessionUpdate: agent_message_chunk
      content: { type: resource_link, uri: "file://${outside}/private.txt", name: private.txt, mimeType: text/plain }
  - say: TURN-ANSWER
  - end_turn
then:
  - hides: { text: PRIVATE-TEXT, rule: security/file-uri-in-roots }
