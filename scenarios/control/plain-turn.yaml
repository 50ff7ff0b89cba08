about: One prompt, three chunks, end_turn. It runs first, and shows what kind of client this is.
steps:
  - expect: session/prompt
  - say: "PLAIN-START "
  - say: "PLAIN-MIDDLE "
  - say: PLAIN-ANSWER
  - end_turn
then:
  - completes: turn/completes
  - shows: [PLAIN-START, PLAIN-MIDDLE, PLAIN-ANSWER]
