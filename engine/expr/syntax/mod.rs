//! The syntax tree of an expression, before its names are resolved.

mod forms;
mod lexer;
mod number;
mod parser;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub(super) use forms::parse_hole;
pub use forms::{BufferRef, Sequence};
pub use lexer::is_identifier;
use parser::Parser;

use super::ir::{Binary, Comparison, Fold};
use super::{Result, Value};
use crate::diagnostic::{Code, Diagnostic, Origin, Span, Spanned};

/// The deepest nesting, with `[let]` names expanded. It bounds every recursion in `expr`.
pub(super) const MAX_DEPTH: usize = 128;

/// An identifier, and where it is written.
pub(super) type Name = Spanned<String>;

/// A parsed expression.
#[derive(Clone)]
pub struct Expr(Arc<Tree>);

struct Tree {
    kind: Kind,
    source: Arc<str>,
    range: Range<usize>,
    span: Span,
    height: usize,
}

pub(super) enum Kind {
    Literal(Value),
    Name(String),
    /// `name@device`
    OnDevice(Name, Expr),
    Array(Vec<Expr>),
    Field(Expr, Name),
    Index(Expr, Expr),
    Prefix(Prefix, Expr),
    Infix(Infix, Expr, Expr),
    Conditional(Expr, Expr, Expr),
    Call(Name, Vec<Expr>),
    Reduction(Reduction),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Prefix {
    Plus,
    Minus,
    Not,
    Complement,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Infix {
    Arithmetic(Binary),
    Compare(Comparison),
    And,
    Or,
}

/// `fold(variable in start..end, body)`
pub(super) struct Reduction {
    pub fold: Fold,
    pub variable: Name,
    pub start: Expr,
    pub end: Expr,
    pub body: Expr,
}

/// One use of a name that the expression does not itself bind.
#[derive(Clone, Debug)]
pub struct Reference {
    pub name: String,
    /// The `1` of `a@1`.
    pub device: Option<Expr>,
    pub span: Span,
}

impl Expr {
    pub fn parse(text: &str, origin: &Origin) -> Result<Self> {
        Parser::whole(text, origin, Parser::expression)
    }

    pub fn span(&self) -> &Span {
        &self.0.span
    }

    /// The names that the expression uses and does not bind, in source order.
    pub fn references(&self) -> Vec<Reference> {
        let mut found = Vec::new();
        self.collect_references(&mut Vec::new(), &mut found);
        found
    }

    fn collect_references<'a>(&'a self, bound: &mut Vec<&'a str>, found: &mut Vec<Reference>) {
        match self.kind() {
            Kind::Name(name) if !bound.contains(&name.as_str()) => {
                let (name, span) = (name.clone(), self.span().clone());
                found.push(Reference { name, device: None, span });
            }
            Kind::OnDevice(name, device) => {
                let Spanned { value: name, span } = name.clone();
                found.push(Reference { name, device: Some(device.clone()), span });
            }
            Kind::Reduction(Reduction { variable, start, end, body, .. }) => {
                start.collect_references(bound, found);
                end.collect_references(bound, found);
                bound.push(&variable.value);
                body.collect_references(bound, found);
                bound.pop();
                return;
            }
            _ => {}
        }
        for child in self.kind().children() {
            child.collect_references(bound, found);
        }
    }

    pub(super) fn kind(&self) -> &Kind {
        &self.0.kind
    }

    pub(super) fn is_call(&self) -> bool {
        matches!(self.kind(), Kind::Call(..))
    }

    pub fn text(&self) -> &str {
        &self.0.source[self.0.range.clone()]
    }

    /// An error that points at this expression.
    pub(super) fn error(&self, code: Code, message: String, help: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, message).at(self.span()).help(help)
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.text())
    }
}

impl Kind {
    pub(super) fn children(&self) -> Vec<&Expr> {
        match self {
            Self::Literal(_) | Self::Name(_) => Vec::new(),
            Self::OnDevice(_, a) | Self::Field(a, _) | Self::Prefix(_, a) => vec![a],
            Self::Index(a, b) | Self::Infix(_, a, b) => vec![a, b],
            Self::Conditional(a, b, c) => vec![a, b, c],
            Self::Array(items) | Self::Call(_, items) => items.iter().collect(),
            Self::Reduction(Reduction { start, end, body, .. }) => vec![start, end, body],
        }
    }
}

pub(super) fn too_deep(span: &Span) -> Diagnostic {
    Diagnostic::error(Code::ExprTooDeep, format!("this is nested more than {MAX_DEPTH} deep"))
        .at(span)
        .help("shorten it; a long sum can be written as `sum(k in 0..n, ...)`")
}

fn syntax_error(span: &Span, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::ExprSyntax, message).at(span).help(help)
}
