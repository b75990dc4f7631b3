//! Expressions once their names are resolved and their types known.

use std::sync::Arc;

use super::ranges::RangeUses;
use super::{BufferInfo, Expr, Value};
use crate::diagnostic::Code;
use crate::diagnostic::Diagnostic;
use crate::element::ElementType;

/// One operation on columns.
#[derive(Debug)]
pub struct Node {
    pub op: Op,
    pub args: Vec<Node>,
    /// The type it was stored as or cast to. Its column has the widened type.
    pub element: ElementType,
    pub needs: Needs,
    /// Its value, where that is known before the run. `args` stay, to explain a failure.
    pub folded: Option<Value>,
    /// Whether a result that `element` cannot hold is an error. Otherwise it wraps.
    pub must_fit: bool,
    /// Where an error in it points.
    pub source: Expr,
    /// What the user called it, which is a `let`'s name rather than its body.
    pub label: Expr,
}

#[derive(Debug)]
pub enum Op {
    /// A value, with the text and value of any operands it came from that are not numbers.
    Known(Value, Vec<(String, String)>),
    /// `i`
    Position,
    /// The variable or the hoisted value in this slot.
    Slot(usize),
    /// An error that counts only if a lane gets here.
    Fail(Diagnostic),
    /// The element of an input at `args[0]`.
    Load(Load),
    /// The reading of the program's gauge with this index.
    Gauge(usize),
    /// The item of an array at `args[0]`.
    Item(Arc<[Value]>),
    Cast,
    /// The bits of `args[0]`, as its own element type holds them.
    Bits,
    /// These four convert their arguments to the given type first.
    Unary(Unary, ElementType),
    Binary(Binary, ElementType),
    Compare(Comparison, ElementType),
    Fma(ElementType),
    /// `args[0] ? args[1] : args[2]`
    Select,
    /// All of `args` folded in order: `&&`, `||`, or a reduction unrolled with this variable and start.
    Chain(Fold, Option<(String, i64)>),
    /// A reduction over `args[0]..args[1]`.
    Reduce(Box<Reduce>),
}

#[derive(Debug)]
pub struct Load {
    /// Its place among the program's inputs.
    pub input: usize,
    pub buffer: BufferInfo,
}

#[derive(Debug)]
pub struct Reduce {
    pub fold: Fold,
    pub variable: String,
    pub slot: usize,
    /// What marks a node that uses the variable.
    pub mark: Needs,
    /// The parts of the body that are the same in every round, with their slots.
    pub hoisted: Vec<(usize, Node)>,
    pub body: Node,
    /// About how many nodes the body has.
    pub size: u64,
    /// For an expectation's range whose bounds are known only during the run.
    pub watch: Option<Watch>,
}

/// Notes each use of a range, so that one that never has terms can be refused afterwards.
#[derive(Debug)]
pub struct Watch {
    /// The range's own, among those of its program.
    pub number: usize,
    pub uses: Arc<RangeUses>,
    /// Whether it is a mistake for it to be empty, as well as to be reversed.
    pub needs_terms: bool,
}

/// The set of things that a node's value depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs(u32);

impl Needs {
    pub const NOTHING: Self = Self(0);
    pub const BUFFERS: Self = Self(1);
    pub const POSITION: Self = Self(2);
    /// How deeply reductions may nest.
    pub const LEVELS: usize = 16;

    /// The variable of the reduction that has `level` others around it.
    pub fn variable(level: usize) -> Self {
        Self(4 << level)
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Not,
    Complement,
    Abs,
    Popcount,
    IsNan,
    IsInf,
    Floor,
    Ceil,
    Round,
    Sqrt,
    Exp,
    Log,
    Log2,
    Sin,
    Cos,
    Tanh,
    Erf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    CeilDivide,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Min,
    Max,
    /// These two pass over a NaN.
    Fmin,
    Fmax,
    Pow,
}

impl Binary {
    pub fn divides(self) -> bool {
        matches!(self, Self::Divide | Self::Remainder | Self::CeilDivide)
    }

    pub fn shifts(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }

    pub fn needs_integers(self) -> bool {
        use Binary::*;
        self.shifts() || matches!(self, Remainder | CeilDivide | BitAnd | BitOr | BitXor)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Sum,
    Min,
    Max,
    All,
    Any,
}

impl Fold {
    pub const NAMED: [(&str, Self); 5] = [
        ("sum", Self::Sum),
        ("min", Self::Min),
        ("max", Self::Max),
        ("all", Self::All),
        ("any", Self::Any),
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMED.iter().find(|(known, _)| *known == name).map(|(_, fold)| *fold)
    }

    /// The term that settles the result, so that later ones are not evaluated.
    pub fn decisive(self) -> Option<bool> {
        match self {
            Self::All => Some(false),
            Self::Any => Some(true),
            Self::Sum | Self::Min | Self::Max => None,
        }
    }

    /// Refuses the empty `range`, if that leaves no result.
    pub fn check_empty(self, source: &Expr, range: &str) -> Result<(), Diagnostic> {
        if !matches!(self, Self::Min | Self::Max) {
            return Ok(());
        }
        let message = format!("`{}` has no value: the range {range} is empty", source.text());
        Err(source.error(Code::ExprEmptyRange, message, "correct the range, or guard it with `?:`"))
    }

    /// The type of the result for terms of the type `term`.
    pub fn result(self, term: ElementType) -> ElementType {
        match self {
            Self::All | Self::Any => ElementType::Bool,
            Self::Sum if term.is_float() => ElementType::F64,
            Self::Sum | Self::Min | Self::Max => term.common(term),
        }
    }
}

impl Node {
    pub fn new(op: Op, args: Vec<Self>, element: ElementType, source: &Expr) -> Self {
        let own = match &op {
            Op::Position => Needs::POSITION,
            Op::Load(_) | Op::Gauge(_) => Needs::BUFFERS,
            Op::Reduce(reduce) => reduce.body.needs.without(reduce.mark),
            _ => Needs::NOTHING,
        };
        let needs = args.iter().fold(own, |needs, arg| needs.with(arg.needs));
        let folded = if let Op::Known(value, _) = &op { Some(value.clone()) } else { None };
        let (source, label) = (source.clone(), source.clone());
        Self { op, args, element, needs, folded, must_fit: false, source, label }
    }

    /// Reads `slot`, whose value depends on `needs`.
    pub fn slot(slot: usize, needs: Needs, element: ElementType, source: &Expr) -> Self {
        Self { needs, ..Self::new(Op::Slot(slot), Vec::new(), element, source) }
    }
}
