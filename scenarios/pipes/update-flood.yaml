about: Two thousand chunks come as fast as the pipe takes them.
params:
  chunks: { count: 2000 }
steps:
  - expect: session/prompt
  - burst:
      - echo: ${chunks}
      - say: " FLOOD-END"
  - end_turn
then:
  - shows: { text: FLOOD-END, rule: stdio/keeps-up }
  - completes: stdio/keeps-up
