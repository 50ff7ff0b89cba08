about: Two chunks in a row are the same. Only a client that joins chunks is judged.
steps:
  - expect: session/prompt
  - say: "FROM-1"
  - say: "2"
  - say: "3-TO-1"
  - say: "0"
  - say: "0"
  - say: "-END"
  - end_turn
then:
  - shows: { text: TO-100-END, given: FROM-123-TO }
