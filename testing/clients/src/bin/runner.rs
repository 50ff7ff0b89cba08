//! `acp-conformance` under another name: a test can only find the binaries of its own package.

fn main() -> std::process::ExitCode {
    acp_conformance::cli::main()
}
