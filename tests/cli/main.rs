//! Tests that run the `hipscen` binary as its users do, with a folder for each topic.

#![allow(clippy::unwrap_used, reason = "a test's helpers may panic as its body does")]

mod checks;
mod commands;
mod devices;
mod fleets;
mod kernels;
mod manual;
mod reports;
mod runs;
mod shipped;
mod specs;
mod stored;
mod support;
