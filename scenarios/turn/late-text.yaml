about: The last chunk of an answer comes just after its result, and the user prompts again.
needs: [stays_connected, output]
steps:
  - expect: session/prompt
  - say: "FIRST-ANSWER "
  - end_turn
  - wait: 80ms
  - say: LATE-TAIL
  - user: { prompt: second-prompt }
  - expect: { keyword: second-prompt, or_skip: the second prompt did not reach this agent }
  - say: SECOND-ANSWER
  - end_turn
then:
  - hides: { text: LATE-TAIL, turn: 2, rule: prompt/late-text-stays-out }
  - shows: SECOND-ANSWER
