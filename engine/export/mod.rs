//! One planned case as one HIP or CUDA program, checks included.
//!
//! The program is the files of `support/` that it needs, the kernels' source, and a function that
//! does what the plan says. Whatever it could not do or judge as hipscen would is refused.

mod buffers;
mod case;
mod checks;
mod expression;
mod literal;
mod modules;
mod names;
mod pattern;
mod schedule;
mod steps;
mod support;
mod toolkit;

use std::sync::Arc;

pub use case::export;
use serde::{Deserialize, Serialize};

use crate::device::Limit;
use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, Span, Spanned};
use crate::module::{Image, Request};
use crate::plan::Plan;
use crate::scenario::{Machine, Unit};
use crate::spec::{Case, Spec};
use crate::target::Vendor;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Language {
    /// For hipcc
    Hip,
    /// For nvcc
    Cuda,
}

impl From<Language> for Vendor {
    fn from(language: Language) -> Self {
        match language {
            Language::Hip => Self::Amd,
            Language::Cuda => Self::Nvidia,
        }
    }
}

/// All that a program is written from.
pub struct Subject<'a> {
    pub spec: &'a Spec,
    pub case: &'a Case,
    pub plan: &'a Plan,
    /// One for each of the plan's units.
    pub images: &'a [Arc<Image>],
    /// Whose facts the plan has.
    pub machine: &'a Machine,
    pub limits: &'a [Spanned<(Limit, usize)>],
    /// By default, that of the machine's GPUs, or else HIP.
    pub language: Option<Language>,
    /// The generated code for a request, if there is a compiler for it.
    pub assembly: &'a dyn Fn(&Unit, &Request) -> Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Exported {
    pub text: String,
    /// The last step that must fail.
    pub last_failure: Option<Span>,
}

/// `what` follows "a program cannot hold".
pub fn refusal(what: impl std::fmt::Display, span: &Span) -> Diagnostic {
    Diagnostic::error(Code::PlanExport, format!("an exported program cannot hold {what}"))
        .at(span)
        .help("export a copy of the spec without it; the manual's page on `export` says what fits")
}
