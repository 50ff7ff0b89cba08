about: The agent streams its own work between the rejection and the idle signal.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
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
