# acpx in one-shot mode (npm package acpx).
command: [acpx, --agent, "{agent}", --approve-all, exec, "{prompt}"]
