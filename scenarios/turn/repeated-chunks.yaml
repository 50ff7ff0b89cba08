about: Two chunks in a row are the same. Only a client that joins chunks is judged.
steps:
  - expect: session/prompt
  - say: FROM-A
  - say: B
  - say: C-TO-A
  - say: X
  - say: X
  - say: Z-END
  - end_turn
then:
  - shows: { text: TO-AXXZ-END, given: FROM-ABC-TO }
