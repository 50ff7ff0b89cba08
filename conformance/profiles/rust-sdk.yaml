# The official Rust SDK (crate agent-client-protocol). Its driver comes from `cargo install --path drivers/rust`.
command: [acp-rust-sdk-driver, "{agent}"]
actions:
  prompt: driver
  cancel: driver
  allow: driver
  deny: driver
  new_session: driver
  load: driver
displays: [thought, tool_call, tool_output, diff, plan, resource, command, setting]
