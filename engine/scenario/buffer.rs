//! A spec's buffer with its type, length and device worked out, and a range of a buffer's elements.

use std::ops::Range;

use super::{Filler, Values};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::element::ElementType;
use crate::spec::Memory;

/// An index into [`Scenario::buffers`](super::Scenario::buffers).
pub type BufferId = usize;

/// An allocation, or one field of a buffer of structs. `device = "each"` makes one for each device.
#[derive(Debug)]
pub struct Buffer {
    /// Its name in messages: `a`, or `a@1` for one device's copy, or `a.x` for a field.
    pub label: String,
    pub span: Span,
    /// This is `u8` for a buffer of structs, and `u64` for a buffer of pointers.
    pub element: ElementType,
    /// The number of elements. The size in bytes fits an `isize`, with room for guards.
    pub len: usize,
    pub layout: Layout,
    pub memory: Memory,
    /// The key `coherent`, which only pinned memory has.
    pub coherent: Option<bool>,
    pub device: usize,
    pub init: Option<Values>,
    /// For a buffer of pointers with an `init`: the target of each element, or `None` for null.
    pub targets: Option<Vec<Option<Region>>>,
    pub is_pointer: bool,
    /// The `__device__` variable that is the buffer's memory, in place of an allocation.
    pub symbol: Option<Symbol>,
    pub guarded: bool,
    /// Whether, if it has no `init`, it starts as poison: a pattern that marks unwritten memory.
    pub poisoned: bool,
    /// What this run puts in unwritten elements, and in the guards (the bytes around the buffer).
    pub filler: Filler,
}

/// How elements are arranged. Each field of `Structs` is a `Field` buffer in its parent's memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout {
    Scalars,
    Structs { stride: usize, fields: Vec<(String, BufferId)> },
    Field { parent: BufferId, offset: usize },
}

#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    pub load: usize,
    /// An index into the variables of the module that `Scenario::loads[load]` loads.
    pub variable: usize,
}

pub fn shared_variable_error(buffer: &Span, other: &Span) -> Diagnostic {
    let error = Diagnostic::error(Code::PlanSymbol, "two buffers are this one variable");
    error.at(buffer).related(other, "the other").help("keep one of them")
}

impl Buffer {
    /// The bytes of one element.
    pub fn stride(&self) -> usize {
        match self.layout {
            Layout::Structs { stride, .. } => stride,
            Layout::Scalars | Layout::Field { .. } => self.element.size(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.len * self.stride()
    }

    /// Whether the buffer starts as the filler. For a buffer of structs, ask each field.
    pub fn starts_unwritten(&self) -> bool {
        self.poisoned && self.init.is_none()
    }

    pub fn fields(&self) -> impl Iterator<Item = BufferId> {
        let fields =
            if let Layout::Structs { fields, .. } = &self.layout { &fields[..] } else { &[] };
        fields.iter().map(|(_, id)| *id)
    }

    /// The buffer of structs that this is a field of.
    pub fn parent(&self) -> Option<BufferId> {
        if let Layout::Field { parent, .. } = self.layout { Some(parent) } else { None }
    }

    /// The type as text: `f32`, `ptr` or `{ u32, f32 }`. Equal texts mean equal layouts.
    pub fn type_name(&self, all: &[Self]) -> String {
        match self.layout {
            Layout::Structs { .. } => {
                let fields = self.fields().map(|field| all[field].type_name(all));
                format!("{{ {} }}", Vec::from_iter(fields).join(", "))
            }
            _ if self.is_pointer => "ptr".to_owned(),
            _ => self.element.to_string(),
        }
    }
}

/// The buffer that has the memory of `id`: its parent if it is a field, and else itself.
pub fn owner(buffers: &[Buffer], id: BufferId) -> BufferId {
    buffers[id].parent().unwrap_or(id)
}

/// A range of a buffer's elements. It can pass the buffer's end only in a step that must fail.
#[derive(Clone, Debug)]
pub struct Region {
    pub buffer: BufferId,
    pub range: Range<usize>,
    pub span: Span,
}

impl Region {
    pub fn label(&self, buffers: &[Buffer]) -> String {
        let Buffer { label, len, .. } = &buffers[self.buffer];
        if self.range == (0..*len) { label.clone() } else { format!("{label}[{:?}]", self.range) }
    }
}
