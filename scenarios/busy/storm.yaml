about: Every attempt is rejected, and every rejection is followed by the idle signal.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
steps:
  - expect: session/prompt
  - reject: busy
  - idle
  - repeat:
      up_to: 20
      steps:
        - expect: session/prompt
        - reject: busy
        - idle
