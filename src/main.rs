//! The `gridrace` program.

fn main() -> std::process::ExitCode {
    gridrace::main()
}
