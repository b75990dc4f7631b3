//! hipscen runs GPU test scenarios that are declared in TOML.
#![allow(dead_code, unused_imports)]

mod device;
mod diagnostic;
mod expr;
mod kernel;
