//! The specs and examples that this repository ships.

mod ci_examples;
mod exported;
mod on_cpu;
mod planted;
