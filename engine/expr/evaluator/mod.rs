//! Evaluates an expression's typed tree for a chunk of elements at once. Each element is a *lane*,
//! and a *column* has a value for each lane. A *slot* numbers a reduction's variable or invariant.

mod arithmetic;
mod column;
mod convert;
mod explain;
mod fault;
mod fold;
mod overflow;
mod read;
mod reduce;

use std::cell::Cell;
use std::sync::OnceLock;

pub use column::Column;
use column::{Lanes, Mask, with_lane};
pub use convert::{decode, store};
use fault::Fault;
pub use read::out_of_range;

use super::ir::{Binary, Needs, Node, Op};
use super::{Result, Value, View};
use crate::diagnostic::Code;
use crate::element::{ElementType, WideType};

/// Lanes in a chunk: enough to hide the cost of walking the tree, few enough to stay in cache.
pub const CHUNK: usize = 2048;

/// The result of evaluating a node, or of a check on the way.
type Eval<T = Column> = Result<T, Fault>;

/// The state that all chunks of one run share.
pub struct Evaluator<'a> {
    views: &'a [View<'a>],
    /// The cached results, by slot, of the reductions that are the same for every element.
    totals: Vec<OnceLock<Eval<Value>>>,
}

/// The state of one chunk.
struct Frame<'a> {
    evaluator: &'a Evaluator<'a>,
    lanes: usize,
    /// `i` in the first lane.
    first: usize,
    /// The variables that differ between lanes. If `i` is among them, it counts up from `first`.
    varying: Needs,
    slots: Vec<(usize, Column)>,
    /// The work left for reductions. Only constants have this limit, as no timeout covers them.
    budget: Option<&'a Cell<u64>>,
}

/// The value of a node that depends on no buffer and no variable.
pub fn evaluate(node: &Node, budget: &Cell<u64>) -> Result<Value> {
    let evaluator = Evaluator::new(&[], 0);
    let mut frame = Frame { budget: Some(budget), ..evaluator.frame(0, 1) };
    Ok(frame.eval(node, &Mask::ALL)?.value(0))
}

impl<'a> Evaluator<'a> {
    pub fn new(views: &'a [View<'a>], slots: usize) -> Self {
        Self { views, totals: vec![OnceLock::new(); slots] }
    }

    fn frame(&self, first: usize, lanes: usize) -> Frame<'_> {
        let varying = if lanes > 1 { Needs::POSITION } else { Needs::NOTHING };
        Frame { evaluator: self, lanes, first, varying, slots: Vec::new(), budget: None }
    }

    /// Fills `out` with the elements from `first` on, or finds the lowest index that fails.
    pub fn fill(
        &self,
        root: &Node,
        element: ElementType,
        first: usize,
        out: &mut [u8],
    ) -> Result<(), (usize, Fault)> {
        let lanes = out.len() / element.size();
        if lanes == 0 {
            return Ok(());
        }
        let stored = self.frame(first, lanes).eval(root, &Mask::ALL).and_then(|column| {
            store(column, element, out).map_err(|error| {
                let help = format!("if that is meant, cast it: `{element}(...)`");
                root.label.error(Code::ExprConversion, error.to_string(), help).into()
            })
        });
        match stored {
            Ok(()) => Ok(()),
            Err(fault) if lanes == 1 => Err((first, fault)),
            // A lower lane may fail at a later operation, so halve the chunk to find it.
            Err(_) => {
                let (low, high) = out.split_at_mut(lanes / 2 * element.size());
                self.fill(root, element, first, low)?;
                self.fill(root, element, first + lanes / 2, high)
            }
        }
    }
}

impl Frame<'_> {
    fn eval(&mut self, node: &Node, mask: &Mask) -> Eval {
        if let Some(column) = node.folded.as_ref().and_then(Column::of) {
            return Ok(column);
        }
        match &node.op {
            Op::Known(..) => unreachable!("a known value is folded"),
            Op::Position => Ok(self.position(ElementType::I64)),
            Op::Slot(slot) => Ok(self.slot(*slot)),
            Op::Fail(error) => Err(error.clone().into()),
            Op::Load(load) => self.load(node, load, mask),
            Op::Measurement(index) => self.measurement(node, *index),
            Op::Item(items) => self.item(node, items, mask),
            Op::Cast if node.must_fit => {
                let value = self.eval(&node.args[0], mask)?;
                overflow::check_stored(node, &value, mask).map(|()| value)
            }
            Op::Cast => self.eval(&node.args[0], mask).map(|a| convert::cast(&a, node.element)),
            Op::Bits => self.eval(&node.args[0], mask).map(|a| {
                convert::from_bits(&convert::bits(&a, node.args[0].element), node.element)
            }),
            Op::Unary(op, element) => {
                let a = self.operand(&node.args[0], *element, mask)?;
                overflow::check_negation(node, &a, mask)?;
                Ok(arithmetic::unary(*op, *element, &a))
            }
            Op::Binary(op, element) => self.binary(node, *op, *element, mask),
            Op::Compare(op, element) => (self.operands(node, *element, mask))
                .map(|args| arithmetic::compare(*op, *element, &args[0], &args[1])),
            Op::Fma(element) => (self.operands(node, *element, mask))
                .map(|args| arithmetic::fma(*element, [&args[0], &args[1], &args[2]])),
            Op::Select => self.select(node, mask),
            Op::Chain(fold, unrolled) => self.chain(node, *fold, unrolled, mask),
            Op::Reduce(reduce) => self.reduce(node, reduce, mask),
        }
    }

    /// Evaluates a node that is about to be converted to `element`.
    fn operand(&mut self, node: &Node, element: ElementType, mask: &Mask) -> Eval {
        match node.op {
            Op::Position => Ok(self.position(element)),
            _ => self.eval(node, mask),
        }
    }

    fn operands(&mut self, node: &Node, element: ElementType, mask: &Mask) -> Eval<Vec<Column>> {
        let mut columns = Vec::with_capacity(node.args.len());
        for arg in &node.args {
            columns.push(self.operand(arg, element, mask)?);
        }
        Ok(columns)
    }

    /// The column of `i`. If a float is `wanted`, it is made here from an `i32`, because only
    /// conversions from 32-bit integers are vectorised.
    fn position(&self, wanted: ElementType) -> Column {
        if !self.varying.overlaps(Needs::POSITION) {
            return Lanes::Same(self.first as i64).into();
        }
        let (start, end) = (self.first, self.first + self.lanes);
        match (wanted.wide(), i32::try_from(end)) {
            (WideType::F32, Ok(end)) => {
                Column::F32((start as i32..end).map(|i| i as f32).collect())
            }
            (WideType::F64, Ok(end)) => Column::F64((start as i32..end).map(f64::from).collect()),
            (WideType::Bool | WideType::I64 | WideType::U64, _) | (_, Err(_)) => {
                Column::Int((start as i64..end as i64).collect())
            }
        }
    }

    fn slot(&self, slot: usize) -> Column {
        match self.slots.iter().rfind(|(bound, _)| *bound == slot) {
            Some((_, column)) => column.clone(),
            None => unreachable!("a slot is read only within its reduction"),
        }
    }

    fn binary(&mut self, node: &Node, op: Binary, element: ElementType, mask: &Mask) -> Eval {
        let mut result = self.operand(&node.args[0], element, mask)?;
        for arg in &node.args[1..] {
            let right = self.operand(arg, element, mask)?;
            check_right_operand(node, op, &right, mask)?;
            overflow::check_binary(node, op, [&result, &right], mask)?;
            result = arithmetic::binary(op, element, &result, &right);
        }
        Ok(result)
    }

    fn select(&mut self, node: &Node, mask: &Mask) -> Eval {
        let condition = self.eval(&node.args[0], mask)?.to::<bool>();
        let mut branch = |branch, wanted| match mask.restrict(&condition, wanted) {
            Some(mask) => self.eval(branch, &mask),
            None => Ok(Lanes::Same(false).into()),
        };
        let (then, otherwise) = (branch(&node.args[1], true)?, branch(&node.args[2], false)?);
        Ok(select(&condition, node.element, &then, &otherwise))
    }
}

fn select(condition: &Mask, element: ElementType, then: &Column, otherwise: &Column) -> Column {
    with_lane!(element, T => condition.select::<T>(then.to(), otherwise.to()).into())
}

/// Whether `right` is a safe right operand of `op`: not a divisor of 0, nor a shift outside 0..64.
pub fn accepts(op: Binary, right: &Value) -> bool {
    Column::of(right).is_some_and(|right| refused_lane(op, &right, &Mask::ALL).is_none())
}

fn refused_lane(op: Binary, right: &Column, mask: &Mask) -> Option<usize> {
    if op.divides() {
        right.to::<bool>().find(mask, |nonzero| !nonzero)
    } else if op.shifts() {
        right.to::<u64>().find(mask, |count| count >= 64)
    } else {
        None
    }
}

fn check_right_operand(node: &Node, op: Binary, right: &Column, mask: &Mask) -> Eval<()> {
    let Some(lane) = refused_lane(op, right, mask) else { return Ok(()) };
    let text = node.source.text();
    let (code, message, help) = if op.divides() {
        let help = "change the divisor, or guard it: `d != 0 ? x / d : 0`";
        (Code::ExprDivisionByZero, format!("division by zero in `{text}`"), help)
    } else {
        let message = format!("`{text}` shifts by {}", right.value(lane));
        (Code::ExprShift, message, "integers have 64 bits, so shift by 0 to 63")
    };
    Err(node.source.error(code, message, help).into())
}
