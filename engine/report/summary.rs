//! A run's counts, and the exit code that follows from them.

use std::collections::BTreeMap;

use super::Reporter;
use crate::diagnostic::Diagnostic;
use crate::run::{Event, Status, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    Invalid = 2,
    BackendUnusable = 3,
    NothingRan = 4,
}

#[derive(Default)]
pub struct Summary {
    pub counts: BTreeMap<Status, usize>,
    is_command_invalid: bool,
    is_backend_unusable: bool,
}

impl Reporter for Summary {
    fn observe(&mut self, event: &Event) {
        let is_backends = |finding: &Diagnostic| finding.family() == "backend";
        match event {
            Event::Problem(problem) if is_backends(problem) => self.is_backend_unusable = true,
            Event::Problem(_) => self.is_command_invalid = true,
            Event::CaseFinished(case) => {
                *self.counts.entry(case.status()).or_default() += 1;
                self.is_backend_unusable |= case.diagnostics.iter().any(is_backends);
            }
            Event::Started { .. } | Event::Finished { .. } => {}
        }
    }
}

impl Summary {
    pub fn exit(&self, task: Task) -> Exit {
        match self.counts.keys().max() {
            _ if self.is_backend_unusable => Exit::BackendUnusable,
            _ if self.is_command_invalid => Exit::Invalid,
            Some(Status::Invalid) => Exit::Invalid,
            Some(Status::Cancelled | Status::Fail | Status::Timeout | Status::Crash) => {
                Exit::Failed
            }
            // A spec for other hardware has still been read, which is all that `check` can do.
            Some(_) if self.counts.contains_key(&Status::Pass) || task == Task::Check => {
                Exit::Success
            }
            Some(_) | None => Exit::NothingRan,
        }
    }
}
