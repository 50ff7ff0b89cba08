about: The user stops one turn, and sends the next prompt.
needs: [stays_connected]
steps:
  - expect: session/prompt
  - say: "Working. "
  - user: cancel
  - expect: { method: session/cancel, or_skip: the client stops a turn without session/cancel }
  - end_turn: cancelled
  - user: { prompt: second-prompt }
  - expect: { keyword: second-prompt, or_skip: the second prompt did not reach this agent }
  - say: SECOND-ANSWER
  - end_turn
then:
  - shows: SECOND-ANSWER
