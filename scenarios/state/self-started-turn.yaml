about: The agent starts a turn with no prompt, and the user's next prompt follows it.
protocol: 2
needs: [stays_open]
steps:
  - expect: session/prompt
  - end_turn
  - wait: 200ms # for the client to finish its turn
  - busy
  - say: OWN-ANSWER
  - idle
  - probe: { unanswered: stdio/any-time-traffic }
  - user: { prompt: second-prompt }
  - expect: { keyword: second-prompt }
  - say: SECOND-ANSWER
  - end_turn
then:
  - shows: { text: OWN-ANSWER, rule: prompt/shows-late-text }
  - shows: SECOND-ANSWER
