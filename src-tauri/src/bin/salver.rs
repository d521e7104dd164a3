fn main() -> std::process::ExitCode {
    salver_cli::main()
}
