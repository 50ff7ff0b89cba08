about: The turn ends with a request open. The client may dismiss it or leave it to the user, and the next turn works.
protocol: 1
needs: [asks_user, stays_open]
steps:
  - expect: session/prompt
  - ask_permission: { wait: false, as: question }
  - probe
  - end_turn
  - wait: 300ms # for the client to finish its turn
  - user: deny
  - await: question
  - user: { prompt: second-prompt }
  - expect: { keyword: second-prompt }
  - end_turn
then:
  - completes: turn/completes
