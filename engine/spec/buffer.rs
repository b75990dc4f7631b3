//! The types that hold an entry of a spec's `[buffers]`, before its expressions are evaluated.

use super::{Argument, Data, Field, Formula, List, Memory, Named, Placement, Text};
use crate::diagnostic::{Diagnostic, Span, Spanned};
use crate::element::ElementType;
use crate::expr::Scope;

#[derive(Debug)]
pub struct Buffer {
    pub contents: Contents,
    pub len: Option<Formula>,
    pub memory: Option<Field<Memory>>,
    pub coherent: Option<Formula>,
    pub device: Option<Field<Placement>>,
    pub guard: Option<Formula>,
    pub symbol: Option<Text>,
    pub module: Option<Text>,
}

#[derive(Debug)]
pub enum Contents {
    Scalars(Box<Member>),
    Structs(Named<Member>),
}

/// The elements of a buffer, or of one of its fields.
#[derive(Debug)]
pub struct Member {
    /// The key `type`, or `None` if it is `ptr`.
    pub element: Option<Field<ElementType>>,
    pub init: Option<Initial>,
}

/// An `init`. Pointers have one entry each if `is_listed`, or else one entry that may use `i`.
#[derive(Debug)]
pub enum Initial {
    Data(Spanned<Data>),
    Pointers { entries: List<Field<Argument>>, is_listed: bool },
}

impl Buffer {
    /// Each member, with its field's name (if it is a field) and its span. `span` is the buffer's.
    pub fn members<'a>(&'a self, span: &'a Span) -> Vec<(Option<&'a str>, &'a Member, &'a Span)> {
        match &self.contents {
            Contents::Scalars(member) => vec![(None, member, span)],
            Contents::Structs(fields) => {
                fields.iter().map(|(name, it)| (Some(&**name), &it.value, &it.span)).collect()
            }
        }
    }
}

impl Member {
    pub fn is_pointer(&self) -> bool {
        self.element.is_none()
    }

    pub fn element(&self, scope: &dyn Scope) -> Result<ElementType, Diagnostic> {
        self.element.as_ref().map_or(Ok(ElementType::U64), |element| Ok(*element.get(scope)?))
    }
}
