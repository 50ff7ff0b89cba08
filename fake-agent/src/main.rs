fn main() -> std::process::ExitCode {
    acp_fake_agent::cli::main(&[])
}
