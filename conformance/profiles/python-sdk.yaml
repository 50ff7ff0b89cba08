# The official Python SDK (PyPI package agent-client-protocol), from the python3 on PATH.
command: [python3, -c, "{driver}", "{agent}"]
actions:
  prompt: driver
  cancel: driver
  allow: driver
  deny: driver
  new_session: driver
  load: driver
displays: [thought, tool_call, tool_output, diff, plan, resource, command, setting]
