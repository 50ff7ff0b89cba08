# chuk-acp in one-shot mode (PyPI package chuk-acp).
command: [chuk-acp, --prompt, "{prompt}", --, client, "{agent}"]
