# The files in this folder run beside the built-in scenarios. `acp-conformance explain NAME` prints one to start from.
about: The end of the answer and the result arrive in one read.
steps:
  - expect: session/prompt
  - say: FIRST-PART
  - together:
      - say: LAST-PART
      - end_turn
then:
  - shows: [FIRST-PART, LAST-PART]
