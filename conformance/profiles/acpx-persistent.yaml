# acpx with a saved session. `sessions new` starts one agent; a prompt starts a daemon, whose own agent loads the session.
setup:
  - [acpx, --agent, "{agent}", sessions, new]
actions:
  prompt: { command: [acpx, --agent, "{agent}", --approve-all, --ttl, "20", prompt, "{prompt}"] }
  cancel: { command: [acpx, --agent, "{agent}", cancel] }
  quit: { command: [acpx, --agent, "{agent}", sessions, close] }
