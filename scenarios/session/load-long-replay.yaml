about: A load replays thousands of updates as fast as the pipe takes them.
prompt: first-prompt
params:
  updates: { count: 3000 }
agent:
  initialize: { agentCapabilities: { sessionCapabilities: { resume: null } } }
on:
  - when: { keyword: first-prompt }
    steps:
      - end_turn
      - user: load
  - when: session/load
    times: 1
    steps:
      - burst:
          - repeat:
              times: ${updates}
              steps:
                - say: "old-${i} "
      - respond: { result: {} }
      - wait: 200ms # for the client to finish showing the history
      - user: { prompt: second-prompt }
  - when: { keyword: second-prompt }
    steps:
      - say: NEW-ANSWER
      - end_turn
then:
  - shows: { text: NEW-ANSWER, turn: 2 }
