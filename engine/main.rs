//! The `hipscen` command.

fn main() -> std::process::ExitCode {
    hipscen::main()
}
