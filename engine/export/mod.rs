//! Writes one planned case as a standalone HIP or CUDA program, checks included.
//!
//! The program consists of the files of `support/` that it needs, the kernels' source, and a
//! function that runs the plan. Anything that it could not do or judge as hipscen does is refused.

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
use crate::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::module::{Image, Request};
use crate::plan::Plan;
use crate::scenario::{Machine, Unit};
use crate::spec::{Case, Spec};
use crate::target::Vendor;

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// The case to export, with everything that its program is written from.
pub struct Subject<'a> {
    pub spec: &'a Spec,
    pub case: &'a Case,
    pub plan: &'a Plan,
    /// The code of each of the plan's units: a module as compiled for one kind of device.
    pub images: &'a [Arc<Image>],
    /// The machine that the case was planned for.
    pub machine: &'a Machine,
    pub limits: &'a [Spanned<(Limit, usize)>],
    /// Whose API the program uses. By default it is that of the machine's GPUs, or else AMD's.
    pub language: Option<Vendor>,
    /// Compiles a request to assembly. It returns `None` if there is no compiler for the request.
    pub assembly: &'a dyn Fn(&Unit, &Request) -> Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Exported {
    pub text: String,
    /// The last step that must fail.
    pub last_failure: Option<Span>,
}

/// The error for a part of a spec that cannot be exported, which `what` describes.
pub fn refusal(what: impl std::fmt::Display, span: &Span) -> Diagnostic {
    Diagnostic::error(Code::PlanExport, format!("an exported program cannot hold {what}"))
        .at(span)
        .help("export a copy of the spec without it; the manual's page on `export` says what fits")
}
