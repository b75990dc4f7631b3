//! The stream of events that the dispatcher sends to every reporter.

use std::time::Duration;

use super::CaseResult;
use crate::diagnostic::Diagnostic;
use crate::scenario::Machine;
use crate::suite::Suite;

pub enum Event<'a> {
    /// The run has begun. `machine` is `None` if no case needed a backend, or none is usable.
    Started {
        machine: Option<&'a Machine>,
        suite: &'a Suite,
    },
    /// A finding about the run as a whole, and not about one case.
    Problem(&'a Diagnostic),
    CaseFinished(&'a CaseResult),
    Finished {
        elapsed: Duration,
    },
}
