//! The `hipscen` binary, tried as its users would.

#![allow(clippy::unwrap_used, reason = "a test's helpers may panic as its body does")]

mod built;
mod calls;
mod commands;
mod compile;
mod configuration;
mod coverage;
mod facilities;
mod faults;
mod fleet;
mod format;
mod gpus;
mod graphs;
mod hip;
mod inspect;
mod integrations;
mod judging;
mod measures;
mod modules;
mod mutations;
mod numbers;
mod offload;
mod order;
mod page;
mod pgo;
mod programs;
mod reports;
mod sanitizer;
mod shards;
mod shipped;
mod slurm;
mod sources;
mod steps;
mod structs;
mod support;
mod tables;
mod text;
mod trace;
mod values;
mod warps;
mod workers;
mod wrapper;
