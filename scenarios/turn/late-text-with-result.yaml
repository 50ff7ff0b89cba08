about: The last chunk of an answer follows its result in one read, and the user prompts again.
needs: [stays_connected, output]
params:
  pause: { duration: 500ms }
steps:
  - expect: session/prompt
  - say: "FIRST-ANSWER "
  - together:
      - end_turn
      - say: LATE-TAIL
  - update: { sessionUpdate: usage_update, used: 100, size: 200000 } # written once the tail has been read
  - wait: ${pause}
  - user: { prompt: second-prompt }
  - expect: { keyword: second-prompt, or_skip: the client took its second prompt to another agent }
  - say: SECOND-ANSWER
  - end_turn
then:
  - hides: { text: LATE-TAIL, turn: 2, rule: prompt/late-text-stays-out }
  - shows: SECOND-ANSWER
