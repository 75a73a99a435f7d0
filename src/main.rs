fn main() -> std::process::ExitCode {
    jsonassay::cli::main()
}
