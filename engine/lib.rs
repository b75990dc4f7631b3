//! hipscen runs GPU test scenarios that are declared in TOML, on HIP, on CUDA or with no GPU.
//!
//! This crate is the `hipscen` command, and [`test_main`], which runs specs from `cargo test`.
//! Its README and `docs/` are the manual.

mod binary;
mod check;
mod cli;
mod compile;
mod device;
mod diagnostic;
mod element;
mod execute;
mod export;
mod expr;
mod fleet;
#[cfg(test)]
mod fuzz;
mod include;
mod llvm_profile;
mod module;
mod os;
mod output;
mod plan;
mod protocol;
mod report;
mod scaffold;
mod scenario;
mod source;
mod spec;
mod suite;
mod supervisor;
mod target;
mod worker;

pub use cli::{main, test_main};
