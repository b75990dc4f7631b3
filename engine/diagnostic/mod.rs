//! Errors, warnings and notes as data. The main process and workers make them; `report` shows them.

mod code;
mod findings;
mod span;
mod suggest;
mod table;

pub use code::{Exit, Status};
pub use findings::Findings;
use serde::{Deserialize, Serialize};
pub use span::{Origin, Span, Spanned};
pub use suggest::{did_you_mean, nearest, one_of};
pub use table::{Code, Family};

/// How grave a diagnostic is. Only an error fails a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    /// Why a case was skipped, or what was left unchecked.
    Note,
}

/// An error, a warning or a note. It is boxed so that a `Result` holding one stays small.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic(Box<Finding>);

/// What a [`Diagnostic`] holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    /// The next step for the user.
    pub help: Option<String>,
    /// The place at fault in the spec.
    pub span: Option<Span>,
    /// Other places that explain it, in the spec or in a kernel.
    pub related: Vec<Spanned<String>>,
    pub cause: Option<Cause>,
}

/// Why an error arose, so that a caller can excuse it, as when an `exec` step would make the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    MissingFile,
    /// A compiler did not find the header of this name.
    MissingHeader(String),
    UnknownField {
        table: String,
        field: String,
    },
}

impl Diagnostic {
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(Finding {
            severity: Severity::Error,
            code,
            message: message.into(),
            help: None,
            span: None,
            related: Vec::new(),
            cause: None,
        }))
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::error(code, message).with_severity(Severity::Warning)
    }

    pub fn note(code: Code, message: impl Into<String>) -> Self {
        Self::error(code, message).with_severity(Severity::Note)
    }

    /// The note that says why a case cannot run here.
    pub fn skip(code: Code, reason: impl Into<String>, span: &Span) -> Self {
        Self::note(code, reason).at(span)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn is(&self, code: Code) -> bool {
        self.code == code
    }

    /// The status that this diagnostic gives its case.
    pub fn status(&self) -> Status {
        self.code.status(self.severity)
    }

    /// Turns an error into a note, which is still shown but no longer decides the case's status.
    pub fn excused(self) -> Self {
        if self.is_error() { self.with_severity(Severity::Note) } else { self }
    }

    pub fn because(mut self, cause: Option<Cause>) -> Self {
        self.0.cause = cause;
        self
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

    /// Puts `words` after its message.
    pub fn suffixed(mut self, words: &str) -> Self {
        self.0.message.push_str(words);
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

impl Cause {
    pub fn of_read(error: &std::io::Error) -> Option<Self> {
        (error.kind() == std::io::ErrorKind::NotFound).then_some(Self::MissingFile)
    }
}

impl std::ops::Deref for Diagnostic {
    type Target = Finding;

    fn deref(&self) -> &Finding {
        &self.0
    }
}

/// A count with its noun: `1 line`, `2 lines`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
