about: Without the opt-in, a settled job starts a hidden turn, and the user's next prompt meets it.
protocol: 1
needs: [no_wake, stays_connected]
steps:
  - expect: session/prompt
  - start_jobs
  - end_turn
  - user: { prompt: second-prompt }
  - expect: session/prompt
  - reject: busy
  - settle_jobs
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
