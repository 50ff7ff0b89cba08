about: The response comes at once, and the work, with a permission request, only after a pause.
protocol: 2
steps:
  - expect: session/prompt
  - wait: 400ms
  - ask_permission: { user: allow }
  - say: TURN-ANSWER
  - end_turn
then:
  - shows: TURN-ANSWER
  - completes: prompt/response-is-not-end
