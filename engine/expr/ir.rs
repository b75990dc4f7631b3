//! The typed tree of an expression, which the evaluator runs and `export` translates to C++.
//!
//! A *lane* is one of the elements that are computed together, and a *column* has a value for each.

use std::sync::Arc;

use super::ranges::RangeUses;
use super::{BufferInfo, Expr, Value};
use crate::diagnostic::{Code, Diagnostic};
use crate::element::ElementType;

/// One operation on columns.
#[derive(Debug)]
pub struct Node {
    pub op: Op,
    pub args: Vec<Node>,
    /// The type that the value was stored as or cast to. Its column is wider: `i64` for an `i8`.
    pub element: ElementType,
    pub needs: Needs,
    /// The value, if it is known before the run. `args` are kept, to explain a failure.
    pub folded: Option<Value>,
    /// Whether a result that `element` cannot hold is an error. Otherwise it wraps.
    pub must_fit: bool,
    /// The text that an error in this node points at.
    pub source: Expr,
    /// The text that messages call this node by: a `[let]`'s name, and not its body.
    pub label: Expr,
}

#[derive(Debug)]
pub enum Op {
    /// A constant. For a comparison of texts, it has each operand's text and value, for messages.
    Known(Value, Vec<(String, String)>),
    /// The element's index, `i`.
    Position,
    /// Reads a numbered temporary (a slot): a reduction's variable, or a value hoisted out of it.
    Slot(usize),
    /// An error that is raised only if some active lane evaluates this node.
    Fail(Diagnostic),
    /// A buffer's element, at the index `args[0]`.
    Load(Load),
    /// The reading of the program's measurement with this index.
    Measurement(usize),
    /// An item of this constant array, at the index `args[0]`.
    Item(Arc<[Value]>),
    Cast,
    /// The bits of `args[0]`, as its own element type holds them.
    Bits,
    /// This and the next three convert their arguments to the given type first.
    Unary(Unary, ElementType),
    Binary(Binary, ElementType),
    Compare(Comparison, ElementType),
    Fma(ElementType),
    /// `args[0] ? args[1] : args[2]`
    Select,
    /// Folds `args` in order: `&&`, `||`, or an unrolled reduction.
    Chain(Fold, Unrolled),
    /// A reduction over `args[0]..args[1]`.
    Reduce(Box<Reduce>),
}

/// The name and the first value of an unrolled reduction's variable. `None` for `&&` and `||`.
pub type Unrolled = Option<(String, i64)>;

#[derive(Debug)]
pub struct Load {
    /// The buffer's index in [`Program::inputs`](super::Program::inputs).
    pub input: usize,
    pub buffer: BufferInfo,
}

#[derive(Debug)]
pub struct Reduce {
    pub fold: Fold,
    pub variable: String,
    pub slot: usize,
    /// The bit that is in the `needs` of every node that uses the variable.
    pub variable_bit: Needs,
    /// The parts of the body that are the same for every term, each with its slot.
    pub hoisted: Vec<(usize, Node)>,
    pub body: Node,
    /// About how many nodes the body has, which is the cost of one term.
    pub size: u64,
    /// Present if this is an expectation's range whose bounds are known only during the run.
    pub watch: Option<Watch>,
}

/// Notes each use of a range, so that one that never has terms can be refused afterwards.
#[derive(Debug)]
pub struct Watch {
    /// A number that tells this range from the program's others.
    pub number: usize,
    pub uses: Arc<RangeUses>,
    /// Whether an empty range is a mistake. A reversed range always is.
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
    /// This and `Fmax` ignore a NaN operand, where `Min` and `Max` return the NaN.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Fold {
    Sum,
    Min,
    Max,
    All,
    Any,
}

impl Fold {
    /// The value of a term that decides the result, so that later terms are not evaluated.
    pub fn decisive(self) -> Option<bool> {
        match self {
            Self::All => Some(false),
            Self::Any => Some(true),
            Self::Sum | Self::Min | Self::Max => None,
        }
    }

    /// Refuses `min` and `max` over an empty `range`, since they then have no result.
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
            Op::Load(_) | Op::Measurement(_) => Needs::BUFFERS,
            Op::Reduce(reduce) => reduce.body.needs.without(reduce.variable_bit),
            _ => Needs::NOTHING,
        };
        let needs = args.iter().fold(own, |needs, arg| needs.with(arg.needs));
        let folded = if let Op::Known(value, _) = &op { Some(value.clone()) } else { None };
        let (source, label) = (source.clone(), source.clone());
        Self { op, args, element, needs, folded, must_fit: false, source, label }
    }

    /// A node without arguments.
    pub fn leaf(op: Op, element: ElementType, source: &Expr) -> Self {
        Self::new(op, Vec::new(), element, source)
    }

    /// A node that reads `slot`, whose value depends on `needs`.
    pub fn slot(slot: usize, needs: Needs, element: ElementType, source: &Expr) -> Self {
        Self { needs, ..Self::leaf(Op::Slot(slot), element, source) }
    }
}
