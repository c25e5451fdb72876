//! The demo's binary.

fn main() -> std::process::ExitCode {
    fragwire_demo::commands::main()
}
