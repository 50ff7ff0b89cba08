about: The prompt is held behind a turn of the agent's own, whose idle is not the prompt's.
protocol: 2
steps:
  - expect: session/prompt
  - accept: []
  - busy
  - wait: 100ms
  - idle
  - wait: 400ms # for an end that should not come
  - accept
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: TURN-ANSWER
  - completes: state/waits-for-own-work
