//! The expression language: parsing, typing and evaluation.
//!
//! `syntax` parses text into an [`Expr`]. `lower` resolves its names, types it and folds its
//! constants, which gives an `ir` tree. `evaluator` walks that tree once for each chunk of
//! elements, and each node is one tight loop. Constants go through the same evaluator, so an
//! operator has one meaning everywhere.

mod element;
pub mod evaluator;
pub mod ir;
mod lower;
mod measurement;
mod mentions;
mod own_element;
mod program;
mod ranges;
mod scope;
mod syntax;
mod template;
#[cfg(test)]
mod tests;
mod value;

pub use lower::unknown_name;
pub use measurement::{Measurement, Quantity};
pub use mentions::{Mention, Side};
pub use program::{ElementSet, Input, Program, View};
pub use ranges::RangeLog;
pub use scope::{Binding, BufferInfo, Scope};
pub use syntax::{BufferRef, Expr, Reference, Sequence, is_identifier};
pub use template::Template;
pub use value::{Value, version_number};

use crate::diagnostic::Diagnostic;

type Result<T, E = Diagnostic> = std::result::Result<T, E>;
