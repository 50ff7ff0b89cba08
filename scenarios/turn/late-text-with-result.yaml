about: The last chunk of an answer follows its result in one read, and the user prompts again.
needs: [stays_connected, output]
steps:
  - expect: session/prompt
  - say: "FIRST-ANSWER "
  - together:
      - end_turn
      - say: LATE-TAIL
  - user: { prompt: second-prompt }
  - expect: { keyword: second-prompt, or_skip: the second prompt did not reach this agent }
  - say: SECOND-ANSWER
  - end_turn
then:
  - hides: { text: LATE-TAIL, turn: 2, rule: prompt/late-text-stays-out }
  - shows: SECOND-ANSWER
