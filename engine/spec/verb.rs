//! Lists the verbs (the keys that say what a step does, such as `launch`) and the keys each takes.

use strum::{EnumDiscriminants, VariantArray};

use super::{Argument, CallTime, Field, Formula, List, Named, Parse, Returns, Step, Text};
use crate::diagnostic::{Diagnostic, Origin, Spanned};
use crate::expr::{BufferRef, Expr, Value};

/// A key that names a buffer, or a slice of one.
type BufferKey = Field<BufferRef>;

/// Where a `prefetch` goes: to the device with this index, or else to the host.
#[derive(Clone, Debug)]
pub struct Destination(pub Option<Expr>);

impl Parse for Destination {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        (text != "host").then(|| Expr::parse(text, origin)).transpose().map(Self)
    }
}

/// What a step does. [`VerbKind`] has the same variants, without their fields.
#[derive(Debug, EnumDiscriminants)]
#[strum_discriminants(name(VerbKind), derive(VariantArray))]
pub enum Verb {
    Launch(Launch),
    Copy { from: BufferKey, to: BufferKey, blocking: Option<Formula>, rows: Option<Box<Rows>> },
    Fill { buffer: BufferKey, value: Formula, blocking: Option<Formula> },
    Alloc(BufferKey),
    Free(BufferKey),
    Wait(Text),
    Save { buffer: BufferKey, to: Text },
    Prefetch { buffer: BufferKey, to: Field<Destination> },
    Exec(Exec),
    Call(Call),
    Group(Vec<Step>),
}

/// A verb's row of the table. Each key that it names has its type and description in `keys::STEP`.
pub struct VerbRow {
    pub key: &'static str,
    /// The other keys that the step must have.
    pub needs: &'static [&'static str],
    /// The keys that it may have, beside those that every step may.
    pub may_have: &'static [&'static str],
    /// Whether it takes `stream`. A verb that does not is done by the host.
    pub takes_stream: bool,
    /// Whether it takes `error`, since the runtime gives it a status.
    pub can_fail: bool,
    pub may_write_files: bool,
}

impl VerbKind {
    pub fn row(self) -> VerbRow {
        let queued = |key, needs, may_have| {
            let (takes_stream, can_fail, may_write_files) = (true, true, false);
            VerbRow { key, needs, may_have, takes_stream, can_fail, may_write_files }
        };
        let on_host =
            |key, needs, may_have| VerbRow { takes_stream: false, ..queued(key, needs, may_have) };
        let with_files = |row| VerbRow { can_fail: false, may_write_files: true, ..row };
        match self {
            Self::Launch => {
                queued("launch", &["grid", "block"], &["args", "module", "shared", "cooperative"])
            }
            Self::Copy => {
                queued("copy", &["to"], &["blocking", "rows", "width", "from_pitch", "to_pitch"])
            }
            Self::Fill => queued("fill", &["value"], &["blocking"]),
            Self::Alloc => on_host("alloc", &[], &[]),
            Self::Free => on_host("free", &[], &[]),
            Self::Wait => on_host("wait", &[], &[]),
            Self::Save => with_files(on_host("save", &["to"], &[])),
            Self::Prefetch => queued("prefetch", &["to"], &[]),
            Self::Exec => with_files(on_host("exec", &[], &["env", "exit"])),
            Self::Call => on_host("call", &[], &["args", "returns", "at"]),
            // A group hands its `stream` and `error` down to the steps inside it.
            Self::Group => queued("steps", &[], &[]),
        }
    }

    /// The keys that say which verb a step has.
    pub fn keys() -> Vec<&'static str> {
        Self::VARIANTS.iter().map(|verb| verb.row().key).collect()
    }
}

impl Verb {
    pub fn kind(&self) -> VerbKind {
        self.into()
    }
}

/// The shape of a 2D copy, in elements.
#[derive(Debug)]
pub struct Rows {
    pub count: Formula,
    pub width: Formula,
    pub from_pitch: Option<Formula>,
    pub to_pitch: Option<Formula>,
}

#[derive(Debug)]
pub struct Exec {
    pub command: Vec<Text>,
    /// `None` unsets the variable.
    pub env: Named<Option<Text>>,
    pub exit: Option<Formula>,
}

#[derive(Debug)]
pub struct Call {
    pub function: Text,
    pub args: Option<List<Operand>>,
    pub returns: Option<Field<Returns>>,
    pub at: Option<Field<CallTime>>,
}

#[derive(Debug)]
pub struct Launch {
    pub kernel: Text,
    pub module: Option<Text>,
    pub grid: List<Formula>,
    pub block: List<Formula>,
    pub shared: Option<Formula>,
    pub cooperative: Option<Formula>,
    pub args: Option<List<Operand>>,
}

/// One entry of `args`.
#[derive(Debug)]
pub enum Operand {
    Literal(Spanned<Value>),
    Written(Field<Argument>),
    /// A struct or vector.
    Members(List<Operand>),
}
