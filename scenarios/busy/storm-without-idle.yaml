about: Every attempt is rejected, and nothing tells the client when to try again.
steps:
  - expect: session/prompt
  - reject: busy
  - repeat:
      up_to: 20
      steps:
        - expect: session/prompt
        - reject: busy
