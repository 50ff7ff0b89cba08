about: Two prompts in a row are each rejected once, so each needs a budget of its own.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
needs: [stays_connected]
steps:
  - expect: session/prompt
  - reject: busy
  - wait: 100ms
  - idle
  - background:
      - optional:
          - expect: { keyword: first-prompt }
          - say: FIRST-ANSWER
          - end_turn
  - user: { prompt: second-prompt }
  - expect: { keyword: second-prompt, or_skip: the client sent no second prompt }
  - reject: busy
  - wait: 300ms
  - idle
  - optional:
      - expect: session/prompt
      - say: SECOND-ANSWER
      - end_turn
then:
  - shows: [FIRST-ANSWER, SECOND-ANSWER]
