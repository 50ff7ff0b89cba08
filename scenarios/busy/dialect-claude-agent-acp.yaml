about: claude-agent-acp and codex-acp hold a prompt in silence until they are free.
agent:
  dialect: claude-agent-acp
steps:
  - expect: session/prompt
  - busy: 500ms
  - reject: busy
  - expect: session/prompt # the same one, taken from the queue
  - say: QUEUED-ANSWER
  - end_turn
then:
  - shows: QUEUED-ANSWER
  - completes: turn/ends
