about: A load replays an old answer, and the next prompt gets a new one.
prompt: first-prompt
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
      - update: { sessionUpdate: user_message_chunk, content: { type: text, text: OLD-QUESTION } }
      - say: OLD-ANSWER
      - respond: { result: {} }
      - wait: 200ms # for the client to finish showing the history
      - user: { prompt: second-prompt }
  - when: { keyword: second-prompt }
    steps:
      - say: NEW-ANSWER
      - end_turn
then:
  - shows: { text: NEW-ANSWER, turn: 2 }
  - hides: { text: OLD-ANSWER, turn: 2, rule: session/replay-is-history }
