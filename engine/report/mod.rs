//! Events to the terminal and to files.

mod coverage;
mod destination;
mod devices;
pub mod inspect;
mod json;
mod plan;
mod render;
mod sources;
mod summary;
mod terminal;
mod trace;

use std::io::Write;

pub use coverage::CoverageReport;
pub use destination::Claims;
pub use devices::describe_backends;
pub use json::JsonReport;
pub use plan::{PlanFormat, PlanPrinter};
pub use render::{complain, one_line};
pub use summary::{Exit, Summary};
pub use terminal::Terminal;
pub use trace::TraceReport;

use crate::run::Event;

pub trait Reporter {
    fn observe(&mut self, event: &Event);
}

/// Writes to stdout. A reader that has gone, as `head` does, changes no verdict.
pub fn print(text: &str) {
    _ = anstream::stdout().write_all(text.as_bytes());
}
