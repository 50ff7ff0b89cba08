about: The agent's last chunk has no newline, and then stdout ends. Only a client that shows late text is judged.
protocol: 1
illegal: Each message has to end with a newline.
needs: [stays_open, output]
steps:
  - expect: session/prompt
  - end_turn
  - wait: 200ms # for the client to finish its turn
  - say: "LATE-TEXT "
  - raw: '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"${session}","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"LAST-WORDS"}}}}'
  - close_stdout
  - wait: 500ms # for the client to show it
then:
  - shows: { text: LAST-WORDS, given: LATE-TEXT, rule: stdio/reads-last-line }
