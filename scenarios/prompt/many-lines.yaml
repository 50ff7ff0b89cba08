about: The user pastes indented code with blank lines.
prompt: "Explain unmistakably:\n\ndef first():\n    if ready:\n\t\treturn '\\n'\n\n\n--flag # no option\nend"
steps:
  - expect: session/prompt
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: turn/completes
