//! Each case of these specs is one test. Cargo.toml gives this target `harness = false`.

fn main() -> std::process::ExitCode {
    hipscen::test_main(["examples/*.toml"])
}
