about: Every attempt is rejected, and every rejection is followed by the idle signal.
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
