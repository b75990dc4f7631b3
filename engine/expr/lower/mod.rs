//! Lowers a parsed expression to the typed tree: resolves names, checks types and folds constants.

mod expected;
mod functions;
mod hoist;
mod names;
mod operators;
mod overflow;
mod reduce;

use std::cell::Cell;

pub use self::functions::check_call;
pub use self::names::unknown_name;
use self::reduce::ConstantRange;
use super::evaluator::{self, Column};
use super::ir::{Fold, Needs, Node, Op};
use super::syntax::{Infix, Kind, MAX_DEPTH, Prefix, too_deep};
use super::{BufferInfo, Expr, Input, Measurement, RangeLog, Result, Scope, Value};
use crate::diagnostic::{Code, Diagnostic};
use crate::element::ElementType;

/// The most nodes that a tree may have, with `[let]` names expanded and reductions unrolled.
const MAX_NODES: u64 = 200_000;
/// The most operations spent on evaluating constant reductions, which no case's timeout covers.
const BUDGET: u64 = 1 << 27;

/// A typed tree, with the temporaries (slots), buffers and measurements that running it needs.
#[derive(Debug)]
pub struct Lowered {
    pub root: Node,
    pub slots: usize,
    pub inputs: Vec<Input>,
    pub measurements: Vec<Measurement>,
    pub mentions_nan: bool,
    /// The ranges whose bounds are known only during the run.
    pub watched: RangeLog,
}

/// What an expression is for. Expectations have stricter rules for overflow and for empty ranges.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Values,
    /// An `equals` on elements of this type.
    Expected(ElementType),
    /// The condition in an expectation's `that` or `all` key.
    Condition,
}

pub fn program(expr: &Expr, scope: &dyn Scope, purpose: Purpose, has_i: bool) -> Result<Lowered> {
    let mut lowering = Lowering { purpose, has_i, ..Lowering::new(scope) };
    let mut root = lowering.number(expr)?;
    lowering.log_constant_ranges()?;
    match purpose {
        Purpose::Values => {}
        Purpose::Expected(element) => {
            expected::check_stored_constants(&root, element)?;
            root = overflow::forbid(root, element, &lowering.budget);
        }
        Purpose::Condition => _ = overflow::forbid_within(&mut root, &lowering.budget),
    }
    let Lowering { mut slots, inputs, measurements, mentions_nan, watched, .. } = lowering;
    hoist::all_reductions(&mut root, &mut slots);
    Ok(Lowered { root, slots, inputs, measurements, mentions_nan, watched })
}

impl Expr {
    /// Evaluates a constant expression, which has no `i` and cannot read a buffer's contents.
    pub fn eval(&self, scope: &dyn Scope) -> Result<Value> {
        let mut lowering = Lowering::new(scope);
        let value = lowering.constant(self)?;
        lowering.log_constant_ranges().map(|()| value)
    }

    /// The type of the outermost operation, if that is a cast: `u32` for `u32(n)`.
    pub fn cast(&self, scope: &dyn Scope) -> Option<ElementType> {
        let node = Lowering::new(scope).number(self).ok()?;
        matches!(node.op, Op::Cast).then_some(node.element)
    }
}

/// The result of lowering a part of an expression.
enum Term {
    /// A number or a boolean.
    Number(Box<Node>),
    /// Text, an array or a table, which exist only before the run.
    Other(Value),
    Buffer(Source),
}

/// A buffer, before it is indexed.
struct Source {
    buffer: BufferInfo,
    initial: bool,
    /// Set if this device has no such buffer, in a branch that may not be taken. Reads then fail.
    absent: Option<Diagnostic>,
}

/// Why lowering stopped.
enum Stop {
    /// The expression is wrong whatever the values are.
    Error(Diagnostic),
    /// The expression fails for these values, which is no error in a branch that is not taken.
    Fault(Diagnostic),
    /// A constant was wanted, and the value varies. Unrolling a reduction may make it constant.
    Varies(Needs, Diagnostic),
}

type OrStop<T> = Result<T, Stop>;

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error)
    }
}

impl From<Stop> for Diagnostic {
    fn from(stop: Stop) -> Self {
        let (Stop::Error(error) | Stop::Fault(error) | Stop::Varies(_, error)) = stop;
        error
    }
}

/// A reduction's variable: read from a slot in a loop, or a constant if the loop is unrolled.
#[derive(Clone, Copy)]
enum Variable {
    Slot(usize, Needs),
    Unrolled(i64),
}

struct Lowering<'a> {
    scope: &'a dyn Scope,
    purpose: Purpose,
    has_i: bool,
    /// The variables of the enclosing reductions, outermost first.
    variables: Vec<(String, Variable)>,
    /// The `[let]` names that are being expanded, to find cycles.
    aliases: Vec<String>,
    /// Whether a condition may keep evaluation from reaching this point.
    guarded: bool,
    /// The value of this part that helps the whole condition to pass: `true`, or `false` under a
    /// `!`. `None` if anything but `!`, `&&`, `||`, `all` and `any` lies between it and the root.
    to_pass: Option<bool>,
    /// Whether an enclosing reduction may stop early while the whole condition still passes.
    may_stop_early: bool,
    constant_ranges: Vec<ConstantRange>,
    watched: RangeLog,
    inputs: Vec<Input>,
    measurements: Vec<Measurement>,
    /// Whether `nan`, or a param that holds it, has been met.
    mentions_nan: bool,
    slots: usize,
    depth: usize,
    nodes: u64,
    budget: Cell<u64>,
}

impl<'a> Lowering<'a> {
    fn new(scope: &'a dyn Scope) -> Self {
        Self {
            scope,
            purpose: Purpose::Values,
            has_i: false,
            variables: Vec::new(),
            aliases: Vec::new(),
            guarded: false,
            to_pass: Some(true),
            may_stop_early: false,
            constant_ranges: Vec::new(),
            watched: RangeLog::default(),
            inputs: Vec::new(),
            measurements: Vec::new(),
            mentions_nan: false,
            slots: 0,
            depth: 0,
            nodes: 0,
            budget: Cell::new(BUDGET),
        }
    }

    fn term(&mut self, expr: &Expr) -> OrStop<Term> {
        self.count_node(expr)?;
        if self.depth == MAX_DEPTH {
            return Err(too_deep(expr.span()).into());
        }
        self.depth += 1;
        let to_pass = self.to_pass;
        self.to_pass = match expr.kind() {
            Kind::Prefix(Prefix::Not, _) => to_pass.map(|to_pass| !to_pass),
            Kind::Name(_) | Kind::Infix(Infix::And | Infix::Or, ..) => to_pass,
            Kind::Reduction(inner) if matches!(inner.fold, Fold::All | Fold::Any) => to_pass,
            _ => None,
        };
        let term = match expr.kind() {
            Kind::Literal(value) => Ok(Term::of(value.clone(), expr)),
            Kind::Name(name) => self.name(name, expr),
            Kind::OnDevice(name, device) => self.on_device(name, device, expr),
            Kind::Array(items) => self.array(items),
            Kind::Field(base, field) => self.field(base, field, expr),
            Kind::Index(base, index) => self.index(base, index, expr),
            Kind::Prefix(op, operand) => self.prefix(*op, operand, expr),
            Kind::Infix(op, left, right) => self.infix(*op, [left, right], expr),
            Kind::Conditional(test, then, otherwise) => {
                self.conditional([test, then, otherwise], expr)
            }
            Kind::Call(function, args) => self.call(function, args, expr),
            Kind::Reduction(reduction) => self.reduction(reduction, expr),
        };
        self.depth -= 1;
        self.to_pass = to_pass;
        term
    }

    fn count_node(&mut self, expr: &Expr) -> OrStop<()> {
        self.nodes += 1;
        if self.nodes <= MAX_NODES {
            return Ok(());
        }
        let message = format!("this expands to more than {MAX_NODES} operations");
        let help = "a `let` is written out at each use, and so is each round of a range that picks devices or text";
        Err(expr.error(Code::ExprTooLarge, message, help).into())
    }

    fn number(&mut self, expr: &Expr) -> OrStop<Node> {
        self.term(expr)?.number(expr)
    }

    fn integer(&mut self, expr: &Expr) -> OrStop<Node> {
        let node = self.number(expr)?;
        require_integer(&node)?;
        Ok(node)
    }

    fn constant(&mut self, expr: &Expr) -> OrStop<Value> {
        match self.term(expr)? {
            Term::Other(value) => Ok(value),
            term => self.value_of(&term.number(expr)?),
        }
    }

    fn array(&mut self, items: &[Expr]) -> OrStop<Term> {
        let items: OrStop<_> = items.iter().map(|item| self.constant(item)).collect();
        Ok(Term::Other(Value::Array(items?)))
    }

    /// The value of `node`, which must be known before the run.
    fn value_of(&self, node: &Node) -> OrStop<Value> {
        if node.needs == Needs::NOTHING {
            return evaluator::evaluate(node, &self.budget).map_err(Stop::Fault);
        }
        let (cause, help) = if node.needs.overlaps(Needs::BUFFERS) && self.inputs.is_empty() {
            ("measures the run", "compare the measure in `that`, `all` or `equals`")
        } else if node.needs.overlaps(Needs::BUFFERS) {
            let help = "only an `init` or an expectation can use a buffer's contents, as numbers";
            ("reads a buffer", help)
        } else if node.needs.overlaps(Needs::POSITION) {
            ("depends on `i`", "a device, text or array must be the same for every element")
        } else {
            ("depends on a range's variable", "give that range bounds that are constants")
        };
        let message =
            format!("`{}` must be known before the run, but it {cause}", node.label.text());
        Err(Stop::Varies(node.needs, node.label.error(Code::ExprNotConstant, message, help)))
    }

    /// A new node, which is folded to a constant if all its arguments are.
    fn build(&self, op: Op, args: Vec<Node>, element: ElementType, expr: &Expr) -> OrStop<Term> {
        let mut node = Node::new(op, args, element, expr);
        if node.needs == Needs::NOTHING && node.args.iter().all(|arg| arg.folded.is_some()) {
            match evaluator::evaluate(&node, &self.budget) {
                Ok(value) => node.folded = Some(value),
                // The node stays unfolded, and fails during the run if an element reaches it.
                Err(_) if self.guarded => {}
                Err(error) => return Err(Stop::Fault(error)),
            }
        }
        Ok(node.into())
    }

    /// Calls `lower`. If `guard` is true, what it lowers counts as code that a condition may skip.
    fn under_guard<T>(&mut self, guard: bool, lower: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.guarded;
        self.guarded |= guard;
        let lowered = lower(self);
        self.guarded = before;
        lowered
    }

    /// Checks a branch that is never taken, so that a misspelling in it is still found.
    fn untaken(&mut self, expr: &Expr) -> OrStop<Option<Term>> {
        let (inputs, measurements) = (self.inputs.clone(), self.measurements.len());
        let ranges = self.constant_ranges.len();
        let term = self.under_guard(true, |this| this.term(expr));
        self.constant_ranges.truncate(ranges);
        self.inputs = inputs;
        self.measurements.truncate(measurements);
        match term {
            Ok(term) => Ok(Some(term)),
            Err(Stop::Fault(_) | Stop::Varies(..)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl From<Node> for Term {
    fn from(node: Node) -> Self {
        Self::Number(Box::new(node))
    }
}

impl Term {
    fn of(value: Value, expr: &Expr) -> Self {
        match Column::of(&value) {
            Some(column) => Node::leaf(Op::Known(value, Vec::new()), column.element(), expr).into(),
            None => Self::Other(value),
        }
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Number(node) if node.element == ElementType::Bool => "a boolean",
            Self::Number(_) => "a number",
            Self::Other(value) => value.kind(),
            Self::Buffer(_) => "a buffer",
        }
    }

    fn number(self, expr: &Expr) -> OrStop<Node> {
        let help = match self {
            Self::Number(node) => return Ok(*node),
            Self::Buffer(_) | Self::Other(Value::Array(_)) => {
                format!("pick one element, as in `{0}[i]` or `{0}[0]`", expr.text())
            }
            Self::Other(Value::Table(_)) => format!("read a field: `{}.field`", expr.text()),
            Self::Other(_) => "text can only be compared, with `==` and `!=`".to_owned(),
        };
        Err(self.mismatch(expr, "a number", &help))
    }

    fn mismatch(&self, expr: &Expr, wanted: &str, help: &str) -> Stop {
        let message = format!("`{}` is {}, not {wanted}", expr.text(), self.kind());
        expr.error(Code::ExprType, message, help).into()
    }
}

fn require_integer(node: &Node) -> OrStop<()> {
    if !node.element.is_float() {
        return Ok(());
    }
    let text = node.label.text();
    let message = format!("`{text}` is a float, not an integer");
    Err(node.label.error(Code::ExprType, message, format!("cast it: `i64({text})`")).into())
}

/// The type that holds any of `elements`. Booleans stay booleans.
fn joined_type(elements: impl IntoIterator<Item = ElementType>) -> ElementType {
    let join = |a: ElementType, b| if a == b { a } else { a.common(b) };
    elements.into_iter().reduce(join).unwrap_or(ElementType::I64)
}

/// `value` as an index or a bound, if it is an integer that can be one.
fn as_integer(value: &Value) -> Option<i64> {
    value.as_integer()?.try_into().ok()
}
