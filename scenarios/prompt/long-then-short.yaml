about: In later turns the user pastes 70 kB, and then types a short line.
needs: [stays_connected]
steps:
  - expect: session/prompt
  - if: # a client may start an agent for each prompt
      flag: begun
      then: [end_turn]
      else:
        - set: begun
        - end_turn
        - user: { prompt: "Summarise unmistakably:\n${numbered_lines.3000}\nend" }
        - expect: { method: session/prompt, or_skip: the client did not send the long prompt on this connection }
        - end_turn
        - user: { prompt: "And now something short" }
        - expect: { method: session/prompt, or_skip: the client did not send the third prompt on this connection }
        - end_turn
