about: The report before the result counts no subagents.
agent:
  quiescence: report
steps:
  - expect: session/prompt
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: TURN-ANSWER
