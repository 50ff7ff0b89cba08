# acpx with --prompt-retries, and the policy that the option promises.
command: [acpx, --agent, "{agent}", --approve-all, --prompt-retries, "2", exec, "{prompt}"]
policy:
  retry:
    errors:
      - code: -32603
      - code: -32700
    times: 2
    after: { delay: 1s }
