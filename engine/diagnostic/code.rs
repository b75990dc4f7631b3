//! What a diagnostic's code decides: the status of its case, and the exit code of the run.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

use super::{Code, Severity};

/// Declares `Family` and `Code` from the rows in `table.rs`, so that no code can lack a fact.
macro_rules! table {
    ($(#[doc = $about:literal] $family:ident => ($status:ident, $exit:ident) {
        $(#[doc = $meaning:literal] $code:ident = $name:literal $(=> $own:ident)?, $advice:literal;)*
    })*) => {
        use super::{Exit, Status};

        /// The middle part of a code: `expect` in `hipscen::expect::mismatch`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
        #[strum(serialize_all = "lowercase")]
        pub enum Family { $($family),* }

        /// The kind of a diagnostic, shown as `hipscen::expect::mismatch`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub enum Code { $($(#[cfg_attr(not(doc), doc = $meaning)] $code,)*)* }

        impl Family {
            /// The family of a code's whole name, which may be from a later release.
            pub fn of_name(name: &str) -> Option<Self> {
                name.split("::").nth(1)?.parse().ok()
            }

            /// The status of a case that has an error of this family, unless the code has its own.
            pub fn status(self) -> Status {
                match self { $(Self::$family => Status::$status,)* }
            }

            /// The exit code of a run that has an error of this family outside any case.
            pub fn exit(self) -> Exit {
                match self { $(Self::$family => Exit::$exit,)* }
            }
        }

        impl Code {
            const ALL: &[Self] = &[$($(Self::$code,)*)*];

            /// The code with this full name. `None` if it is unknown, as a later release's may be.
            pub fn named(name: &str) -> Option<Self> {
                let short_name = name.strip_prefix("hipscen::")?;
                Self::ALL.iter().copied().find(|code| code.short_name() == short_name)
            }

            /// The name without `hipscen::`.
            pub fn short_name(self) -> &'static str {
                match self { $($(Self::$code => $name,)*)* }
            }

            pub fn family(self) -> Family {
                match self { $($(Self::$code => Family::$family,)*)* }
            }

            /// The status of a case that has this code as an error.
            pub(super) fn error_status(self) -> Status {
                match self { $($(Self::$code => [$(Status::$own,)? Status::$status][0],)*)* }
            }
        }

        /// Each family's description, with the meaning of each of its codes and what to do.
        #[cfg(test)]
        pub const MANUAL: &[(&str, &[(Code, &str, &str)])] =
            &[$(($about, &[$((Code::$code, $meaning, $advice)),*])),*];
    };
}
pub(super) use table;

impl Code {
    /// The status that a diagnostic with this code gives its case. The gravest such status wins.
    pub fn status(self, severity: Severity) -> Status {
        self.error_status().at(severity)
    }
}

impl std::fmt::Display for Code {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "hipscen::{}", self.short_name())
    }
}

/// How a case ended, from the mildest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, Display, IntoStaticStr, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Pass,
    Flaky,
    Xfail,
    Skip,
    Cancelled,
    Xpass,
    Fail,
    Timeout,
    Crash,
    Invalid,
}

impl Status {
    /// What is left of this status at a severity: only an error can fail a case.
    pub fn at(self, severity: Severity) -> Self {
        if severity == Severity::Error || !self.fails_run(false) { self } else { Self::Pass }
    }

    /// Whether the case ran and went wrong, which another attempt or a known failure may excuse.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Timeout | Self::Crash)
    }

    /// Whether a case with this status fails the run. `--deny-skips` sets `has_error` for a skip.
    pub fn fails_run(self, has_error: bool) -> bool {
        has_error || self >= Self::Cancelled
    }
}

/// The exit code of a command.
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
    /// Where several exits apply, the one with the highest gravity is used.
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::table::{Family, MANUAL};

    const INTRODUCTION: &str = "\
<!-- Generated from engine/diagnostic/table.rs. -->
# Diagnostics

Each diagnostic has a code, `hipscen::family::name`, which stays the same between releases. The \
tables leave out `hipscen::`. A code is an error unless its row says that it is a warning or a \
note. The gravest status among a case's diagnostics is the status of the case.
[`tests/bad`](../../tests/bad) has common mistakes, each beside what hipscen says of it.
";

    #[test]
    fn the_manual_lists_every_code() {
        let mut page = INTRODUCTION.to_owned();
        for (about, rows) in MANUAL {
            let family = format!("{:?}", rows[0].0.family()).to_lowercase();
            page += &format!("\n## `{family}`\n\n{}\n\n", about.trim());
            page += "| Code | Status | Meaning | What to do |\n|---|---|---|---|\n";
            for (code, meaning, advice) in *rows {
                let (name, meaning) = (code.short_name(), meaning.trim());
                assert!(name.starts_with(&family) && Code::named(&code.to_string()) == Some(*code));
                let is_error = !["A warning", "A note"].iter().any(|it| meaning.starts_with(it));
                let status = code.status(if is_error { Severity::Error } else { Severity::Note });
                let status = match code.family() {
                    Family::Report | Family::Command | Family::Backend if is_error => {
                        format!("exit {}", code.family().exit() as u8)
                    }
                    _ if status == Status::Pass => "unchanged".to_owned(),
                    _ => format!("`{status}`"),
                };
                page += &format!("| `{name}` | {status} | {meaning} | {advice} |\n");
            }
        }
        crate::os::generated::assert_current("docs/reference/diagnostics.md", &page);
    }
}
