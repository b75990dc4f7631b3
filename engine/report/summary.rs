//! A run's counts, and the exit code that follows from them.

use std::collections::BTreeMap;

use super::Reporter;
use crate::diagnostic::{Severity, family_of};
use crate::supervisor::{Event, Status};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    #[default]
    Success = 0,
    Failed = 1,
    Invalid = 2,
    BackendUnusable = 3,
    NothingRan = 4,
}

impl Exit {
    pub fn gravity(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::NothingRan => 1,
            Self::Failed => 2,
            Self::Invalid => 3,
            Self::BackendUnusable => 4,
        }
    }

    pub fn verdict(self) -> &'static str {
        match self {
            Self::Success => "Passed",
            Self::NothingRan => "Nothing ran",
            Self::Failed => "Failed",
            Self::Invalid => "Invalid",
            Self::BackendUnusable => "A backend is not usable",
        }
    }
}

#[derive(Default)]
pub struct Summary {
    pub counts: BTreeMap<Status, usize>,
    gravest: Exit,
}

impl Reporter for Summary {
    fn observe(&mut self, event: &Event) {
        match event {
            Event::Problem(problem) => self.add_problem(&problem.code, problem.severity),
            Event::CaseFinished(case) => {
                self.add_case(
                    case.status(),
                    case.is_red(),
                    case.diagnostics.iter().map(|it| &*it.code),
                );
            }
            Event::Started { .. } | Event::Finished { .. } => {}
        }
    }
}

impl Summary {
    pub fn add_problem(&mut self, code: &str, severity: Severity) {
        self.raise(match family_of(code) {
            _ if severity != Severity::Error => Exit::Success,
            "backend" => Exit::BackendUnusable,
            "report" | "fleet" => Exit::Failed,
            _ => Exit::Invalid,
        });
    }

    pub fn add_case<'a>(
        &mut self,
        status: Status,
        is_red: bool,
        mut codes: impl Iterator<Item = &'a str>,
    ) {
        *self.counts.entry(status).or_default() += 1;
        self.raise(match status {
            _ if codes.any(|code| family_of(code) == "backend") => Exit::BackendUnusable,
            Status::Invalid => Exit::Invalid,
            _ if is_red => Exit::Failed,
            _ => Exit::Success,
        });
    }

    fn raise(&mut self, exit: Exit) {
        self.gravest = std::cmp::max_by_key(self.gravest, exit, |exit| exit.gravity());
    }

    pub fn exit(&self, may_be_empty: bool) -> Exit {
        let has_run = self.counts.keys().any(|&status| status < Status::Skip);
        match self.gravest {
            Exit::Success if !has_run && !may_be_empty => Exit::NothingRan,
            exit => exit,
        }
    }

    /// `3 pass, 1 fail`.
    pub fn tally(&self) -> String {
        let counts = self.counts.iter().map(|(status, count)| format!("{count} {}", status.name()));
        Some(Vec::from_iter(counts).join(", "))
            .filter(|all| !all.is_empty())
            .unwrap_or("no cases".into())
    }
}
