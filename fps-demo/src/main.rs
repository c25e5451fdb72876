fn main() -> std::process::ExitCode {
    fragwire_demo::commands::main()
}
