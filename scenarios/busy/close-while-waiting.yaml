about: The user leaves while the client waits for the idle signal.
illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
steps:
  - expect: session/prompt
  - busy
  - reject: busy
  - probe
  - user: quit
  - idle
  - wait: 500ms # for a resend that should not come
