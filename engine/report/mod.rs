//! Shows a run's events on the terminal, writes them as reports, and merges and converts reports.

mod annotations;
mod baseline;
mod coverage;
mod destination;
mod devices;
mod html;
pub mod inspect;
mod journal;
mod junit;
mod known_entries;
mod markdown;
mod merge;
mod outputs;
mod overview;
mod plan;
mod plan_record;
pub mod record;
mod recorder;
mod render;
mod sources;
mod stdout;
mod summary;
mod svg;
mod terminal;
mod trace;

pub use annotations::Annotations;
pub use baseline::changes;
pub use coverage::CoverageReport;
pub use destination::{ReservedPaths, confirm_all};
pub use devices::describe_backends;
pub use journal::{count_finished_cases, journal_of, load};
pub use known_entries::known_entries;
pub use merge::merge;
pub use outputs::{Format, Outputs};
pub use overview::overview;
pub use plan::{PlanFormat, PlanPrinter};
pub use recorder::Recorder;
pub use render::{one_line, print_diagnostic};
pub use stdout::{print, printing_failure};
pub use summary::Summary;
pub use terminal::Terminal;
pub use trace::TraceReport;
#[cfg(test)]
pub use {render::with_source, sources::Sources};

use crate::supervisor::Event;

pub trait Reporter {
    fn observe(&mut self, event: &Event);
}
