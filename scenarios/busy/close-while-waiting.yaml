about: The user leaves while the client waits for the idle signal.
steps:
  - expect: session/prompt
  - busy
  - reject: busy
  - probe
  - user: quit
  - idle
  - wait: 500ms # for a resend that should not come
