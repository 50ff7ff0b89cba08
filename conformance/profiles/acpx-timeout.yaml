# acpx with --timeout at ten minutes, and the policy that the option promises.
command: [acpx, --agent, "{agent}", --approve-all, --timeout, "600", exec, "{prompt}"]
policy:
  setup_timeout: 10m
  turn_timeout: 10m
