//! Events to the terminal and to files, and reports to other reports.

mod annotations;
mod changes;
mod coverage;
mod destination;
mod devices;
mod draft_known;
mod html;
pub mod inspect;
mod journal;
mod junit;
mod markdown;
mod merge;
mod outputs;
mod overview;
mod picture;
mod plan;
pub mod record;
mod recorder;
mod render;
pub mod sketch;
mod sources;
mod summary;
mod terminal;
mod trace;

use std::io::Write;

pub use annotations::Annotations;
pub use changes::changes;
pub use coverage::CoverageReport;
pub use destination::Claims;
pub use devices::describe_backends;
pub use draft_known::draft_known;
pub use journal::{journal_of, load};
pub use merge::merge;
pub use outputs::{Format, Outputs};
pub use overview::overview;
pub use plan::{PlanFormat, PlanPrinter};
pub use recorder::Recorder;
pub use render::{complain, one_line};
pub use summary::{Exit, Summary};
pub use terminal::Terminal;
pub use trace::TraceReport;
#[cfg(test)]
pub use {render::with_source, sources::Sources};

use crate::run::Event;

pub trait Reporter {
    fn observe(&mut self, event: &Event);
}

/// Writes to stdout. A reader that has gone, as `head` does, changes no verdict.
pub fn print(text: &str) {
    _ = anstream::stdout().write_all(text.as_bytes());
}
