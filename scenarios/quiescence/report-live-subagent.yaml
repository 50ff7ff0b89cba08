about: A subagent outlives the turn, so closing at end_turn cuts it off. A client need not wait unless it says so.
agent:
  quiescence: report
params:
  delay: { duration: 500ms }
steps:
  - expect: session/prompt
  - start_subagents
  - say: TURN-ANSWER
  - end_turn
  - wait: ${delay}
  - settle_subagents
then:
  - shows: TURN-ANSWER
