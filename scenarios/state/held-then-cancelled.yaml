about: The user stops a prompt that is still held, so it fails with -32800 and is never inserted.
protocol: 2
agent:
  dialect: claude-agent-acp
steps:
  - expect: session/prompt
  - busy
  - reject: busy
  - probe
  - user: cancel
  - wait: 300ms # for a resend that should not come
  - idle
