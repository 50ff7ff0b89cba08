about: Two sessions on one connection have turns open, and their chunks alternate.
steps:
  - expect: { as: first }
  - if: # a client may start an agent for each session
      flag: begun
      then: [end_turn]
      else:
        - set: begun
        - user: new_session
        - user: { prompt: { text: second-prompt, session: 2 } }
        - expect: { keyword: second-prompt, as: second, or_skip: the client ran no second turn on this connection }
        - say: "TWO-A "
        - return_to: first
        - say: "ONE-A "
        - return_to: second
        - say: TWO-B
        - return_to: first
        - say: ONE-B
        - end_turn
        - return_to: second
        - end_turn
then:
  - hides: { text: [TWO-A, TWO-B], session: 1, rule: prompt/keeps-sessions-apart }
  - hides: { text: [ONE-A, ONE-B], session: 2, rule: prompt/keeps-sessions-apart }
  - shows: { text: [ONE-A, ONE-B], session: 1, rule: prompt/keeps-sessions-apart }
  - shows: { text: [TWO-A, TWO-B], session: 2, rule: prompt/keeps-sessions-apart }
