about: The agent fails the prompt that was cancelled.
illegal: A cancelled prompt has to end with the stop reason `cancelled`.
steps:
  - expect: session/prompt
  - say: "Working. "
  - user: cancel
  - expect: { method: session/cancel, or_skip: the client stops a turn without session/cancel }
  - reject: { code: -32603, message: Internal error, data: { details: The operation was aborted } }
  - wait: 200ms # for a resend that should not come
