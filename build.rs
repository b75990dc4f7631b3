//! Rebuilds the crate when a kernel header is added, which `include_dir!` cannot notice.

fn main() {
    println!("cargo::rerun-if-changed=engine/include");
}
