about: The agent streams its own work between the rejection and the idle signal.
steps:
  - expect: session/prompt
  - reject: busy
  - repeat:
      times: 3
      steps:
        - wait: 100ms
        - say: "own work ${i}\n"
  - idle
  - optional:
      - expect: session/prompt
      - say: RETRY-ANSWER
      - end_turn
then:
  - shows: RETRY-ANSWER
