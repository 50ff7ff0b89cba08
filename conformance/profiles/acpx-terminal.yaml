# acpx on a terminal, where it asks its user for permission.
command: [acpx, --agent, "{agent}", exec, "{prompt}"]
terminal: true
permission_text: (y/N)
actions:
  allow: { keys: "y\r" }
  deny: { keys: "n\r" }
