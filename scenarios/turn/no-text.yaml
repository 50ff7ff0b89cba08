about: The turn ends with no update at all.
steps:
  - expect: session/prompt
  - end_turn
then:
  - completes: turn/completes
