# acpx in one-shot mode (npm package acpx).
command: [acpx, --agent, "{agent}", --approve-all, exec, "{prompt}"]
displays: [thought, tool_call, tool_output, plan]
