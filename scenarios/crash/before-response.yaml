about: The agent inserts the prompt and dies before its response, so only a retry with the same key is safe.
protocol: 2
on:
  - when: session/prompt
    steps:
      - if:
          flag: crashed # an agent that is started again behaves, and knows the key
          then: [accept, respond]
          else:
            - set: crashed
            - accept: [echo]
            - exit: 1
