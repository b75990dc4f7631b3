//! hipscen runs GPU test scenarios that are declared in TOML, on HIP, on CUDA or with no GPU.
//!
//! This crate is the `hipscen` command, and [`test_main`], which runs specs from `cargo test`.
//! Its README and `docs/` are the manual.

mod author;
mod check;
mod cli;
mod coverage;
mod device;
mod diagnostic;
mod draft;
mod export;
mod expr;
mod fleet;
#[cfg(test)]
mod fuzz;
mod input;
mod kernel;
mod output;
mod plan;
mod report;
mod run;
mod scratch;
mod shell;
mod spec;
mod sync;

pub use cli::{main, test_main};
