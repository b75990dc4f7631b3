//! What the names in an expression mean.

use super::{Expr, RangeLog, Result, Value};
use crate::diagnostic::Span;
use crate::element::ElementType;

/// The names of the place where an expression is written.
pub trait Scope {
    /// What `name` means: `None` if it is unknown, an error if it cannot be used here.
    fn lookup(&self, name: &str, span: &Span) -> Result<Option<Binding>>;

    /// The names to suggest for a misspelt one.
    fn names(&self) -> Vec<String>;

    /// The buffer `name@device`, or bare `name`.
    fn buffer(&self, name: &str, device: Option<i64>, span: &Span) -> Result<BufferInfo>;

    /// The device that a gauge is about. `None` anywhere but in what is judged after the run.
    fn judged_device(&self) -> Option<usize> {
        None
    }

    /// Where ranges with constant bounds are noted, to be judged once all their uses are known.
    /// Without one, each expression's ranges are judged at once.
    fn range_log(&self) -> Option<&RangeLog> {
        None
    }
}

/// The meaning of one name.
#[derive(Clone, Debug)]
pub enum Binding {
    Value(Value),
    /// A `[let]`, evaluated where it is used.
    Alias(Expr),
    /// [`Scope::buffer`] says which.
    Buffer,
}

/// One buffer on one device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BufferInfo {
    pub id: usize,
    /// Its name in messages.
    pub label: String,
    pub element: ElementType,
    pub len: usize,
    /// Empty unless it holds structs, which are read only by field.
    pub fields: Vec<(String, BufferInfo)>,
}
