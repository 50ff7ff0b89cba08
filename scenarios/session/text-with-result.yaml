about: A new session's first text shares a read with the result that names it. A client that shows the next must show both.
needs: [stays_open, output]
steps:
  - expect: session/prompt
  - end_turn
  - user: new_session # it gets no prompt, so the two texts differ only in when they come
  - expect: { method: session/new, or_skip: the client opened no second session on this connection }
  - for_session: # whichever others are opened meanwhile
      id: ${session}
      steps:
        - together:
            - respond
            - say: "EARLY-TEXT "
        - wait: 200ms
        - say: LATER-TEXT
then:
  - shows: { text: EARLY-TEXT, given: LATER-TEXT, rule: session/early-updates }
