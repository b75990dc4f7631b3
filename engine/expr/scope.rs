//! The interface through which an expression looks up names and buffers.

use super::{Expr, RangeLog, Result, Value};
use crate::diagnostic::Span;
use crate::element::ElementType;

/// The names that are visible where an expression is written.
pub trait Scope {
    /// The meaning of `name`: `None` if it is unknown, and an error if it cannot be used here.
    fn lookup(&self, name: &str, span: &Span) -> Result<Option<Binding>>;

    /// The names to suggest for a misspelt one.
    fn names(&self) -> Vec<String>;

    /// The buffer `name@device`, or bare `name`.
    fn buffer(&self, name: &str, device: Option<i64>, span: &Span) -> Result<BufferInfo>;

    /// The device that measurements refer to. `None` outside an expectation, where there are none.
    fn judged_device(&self) -> Option<usize> {
        None
    }

    /// The log of reductions' ranges with constant bounds, which later refuses any that was wrongly
    /// empty or reversed at every use. Without a log, each expression's ranges are checked at once.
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
    /// A buffer's name. [`Scope::buffer`] finds the buffer on a given device.
    Buffer,
}

/// One buffer on one device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BufferInfo {
    pub id: usize,
    /// The buffer's name in messages.
    pub label: String,
    pub element: ElementType,
    pub len: usize,
    /// The fields of a buffer of structs, which can be read only by field. Otherwise empty.
    pub fields: Vec<(String, BufferInfo)>,
}
