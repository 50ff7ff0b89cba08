about: Two requests are open at once, with the ids 7 and "7".
steps:
  - expect: session/prompt
  - together:
      - probe: { id: 7 }
      - probe: { id: "7" }
  - end_turn
