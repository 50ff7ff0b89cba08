about: One chunk is twice as long as a 64 KiB line buffer.
params:
  size: { count: 131072 }
steps:
  - expect: session/prompt
  - together: # one write, so that a reader that stops is seen to have had the result
      - update: # the text is short, since a client may cut what it shows
          sessionUpdate: agent_message_chunk
          _meta: { padding: "${pad.size}" }
          content: { type: text, text: LONG-END }
      - end_turn
then:
  - shows: { text: LONG-END, rule: stdio/long-lines }
  - completes: stdio/long-lines
