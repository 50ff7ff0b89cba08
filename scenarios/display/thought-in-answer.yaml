about: A thought comes between two chunks of the answer. It may be left out, or set apart in any way.
needs: [output]
steps:
  - expect: session/prompt
  - say: "ANSWER-START "
  - update: { sessionUpdate: agent_thought_chunk, content: { type: text, text: "PRIVATE-THOUGHT " } }
  - say: TURN-ANSWER
  - end_turn
then:
  - completes: turn/completes
  - shows: [ANSWER-START, TURN-ANSWER]
  - hides: { text: ANSWER-START PRIVATE-THOUGHT TURN-ANSWER, verbatim: true, rule: display/thought-apart }
