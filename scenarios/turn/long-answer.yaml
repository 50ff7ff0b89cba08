about: One chunk of 20 kB comes before 1,200 short ones. A client may say that it shows only part.
needs: [output]
steps:
  - expect: session/prompt
  - say: "LONGSTART\n\n${numbered_lines.1000}\n\nLONGFINISH\n\n"
  - burst:
      - repeat:
          times: 1200
          steps:
            - say: "No${i}Z "
  - end_turn
then:
  - completes: turn/completes
  - shows_every_word: turn/shows-text
