//! Spans, and the data form of a finding. Any process makes these; only `report` renders them.

mod findings;
mod span;
mod suggest;

pub use findings::Findings;
use serde::{Deserialize, Serialize};
pub use span::{Origin, Span, Spanned};
pub use suggest::{did_you_mean, nearest, one_of};

/// How a finding bears on its case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    /// Why a case was skipped, or what was left unchecked.
    Note,
}

/// One finding. It is boxed so that a `Result` holding one stays small.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic(Box<Finding>);

/// What a [`Diagnostic`] holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    /// Stable across releases, such as `hipscen::expect::mismatch`.
    pub code: String,
    pub message: String,
    /// The next step for the user.
    pub help: Option<String>,
    /// The place at fault in the spec.
    pub span: Option<Span>,
    /// Other places that explain it, in the spec or in a kernel.
    pub related: Vec<Spanned<String>>,
}

impl Diagnostic {
    /// An error whose `code` is written without the `hipscen::` prefix.
    pub fn error(code: &str, message: impl Into<String>) -> Self {
        Self(Box::new(Finding {
            severity: Severity::Error,
            code: format!("hipscen::{code}"),
            message: message.into(),
            help: None,
            span: None,
            related: Vec::new(),
        }))
    }

    pub fn warning(code: &str, message: impl Into<String>) -> Self {
        Self::error(code, message).with_severity(Severity::Warning)
    }

    pub fn note(code: &str, message: impl Into<String>) -> Self {
        Self::error(code, message).with_severity(Severity::Note)
    }

    /// Why a case cannot run here.
    pub fn skip(code: &str, reason: impl Into<String>, span: &Span) -> Self {
        Self::note(&format!("skip::{code}"), reason).at(span)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether its code is `hipscen::` and then `code`.
    pub fn is(&self, code: &str) -> bool {
        self.code.strip_prefix("hipscen::") == Some(code)
    }

    /// An error becomes a note: it happened, and no longer decides anything.
    pub fn excused(self) -> Self {
        if self.is_error() { self.with_severity(Severity::Note) } else { self }
    }

    /// The middle of its code: `expect` for `hipscen::expect::mismatch`.
    pub fn family(&self) -> &str {
        family_of(&self.code)
    }

    fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    pub fn at(mut self, span: &Span) -> Self {
        self.0.span = Some(span.clone());
        self
    }

    /// Puts `words` before its message.
    pub fn prefixed(mut self, words: &str) -> Self {
        self.0.message.insert_str(0, words);
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub fn related(mut self, span: &Span, label: impl Into<String>) -> Self {
        self.0.related.push(Spanned::new(label.into(), span.clone()));
        self
    }
}

impl std::ops::Deref for Diagnostic {
    type Target = Finding;

    fn deref(&self) -> &Finding {
        &self.0
    }
}

pub fn family_of(code: &str) -> &str {
    code.split("::").nth(1).unwrap_or_default()
}

/// `1 line`, `2 lines`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
