fn main() -> std::process::ExitCode {
    acp_conformance::cli::main()
}
