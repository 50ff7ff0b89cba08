about: Two hundred numbered chunks come with no gaps.
steps:
  - expect: session/prompt
  - burst:
      - repeat:
          times: 200
          steps:
            - say: "N${i}Z "
  - end_turn
then:
  - shows: [N1Z, N2Z, N3Z, N4Z, N5Z, N6Z, N7Z, N8Z, N9Z, N10Z, N11Z, N12Z, N13Z, N14Z, N15Z, N16Z, N17Z, N18Z, N19Z]
  - shows: [N50Z, N51Z, N52Z, N100Z, N101Z, N102Z, N150Z, N151Z, N152Z, N195Z, N196Z, N197Z, N198Z, N199Z, N200Z]
  - completes: turn/completes
