about: The user stops the turn while the client waits for the idle signal.
steps:
  - expect: session/prompt
  - busy
  - reject: busy
  - probe
  - user: cancel
  - idle
  - wait: 500ms # for a resend that should not come
