about: Every attempt is rejected, and nothing tells the client when to try again.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
steps:
  - expect: session/prompt
  - reject: busy
  - repeat:
      up_to: 20
      steps:
        - expect: session/prompt
        - reject: busy
