//! Lowers a reduction such as `sum(k in 0..n, ...)` to a loop, or unrolls it if its variable must
//! be a constant, as `d` must in `a@d` (the buffer `a` on device `d`).

use super::{Lowering, OrStop, Purpose, Stop, Term, Variable, as_integer, joined_type};
use crate::diagnostic::{Code, Diagnostic, Spanned};
use crate::element::ElementType;
use crate::expr::ir::{Fold, Needs, Node, Op, Reduce, Watch};
use crate::expr::syntax::{Name, Reduction};
use crate::expr::{Expr, RangeLog, Result};

/// One use of a range whose bounds are known before the run.
pub struct ConstantRange {
    start: i128,
    end: i128,
    needs_terms: bool,
    source: Expr,
}

impl Lowering<'_> {
    pub(super) fn reduction(&mut self, reduction: &Reduction, expr: &Expr) -> OrStop<Term> {
        self.check_variable(&reduction.variable)?;
        let bounds = vec![self.integer(&reduction.start)?, self.integer(&reduction.end)?];
        let fold = reduction.fold;
        let constant = self.constant_range(fold, &bounds, expr);
        let watch = if constant.is_none() { self.watch(fold, expr) } else { None };
        let (ranges, may_stop_early) = (self.constant_ranges.len(), self.may_stop_early);
        self.may_stop_early |= fold.decisive().is_some_and(|stop| self.to_pass != Some(!stop));
        let term = self.loop_or_unroll(reduction, bounds, watch, expr);
        self.may_stop_early = may_stop_early;
        if constant.as_ref().is_some_and(|range| range.start >= range.end) {
            // This range is empty, so the ranges in its body are never reached.
            self.constant_ranges.truncate(ranges);
        }
        // `min` and `max` are not logged, because an empty one fails whenever it is reached.
        self.constant_ranges.extend(constant.filter(|_| !matches!(fold, Fold::Min | Fold::Max)));
        term
    }

    fn loop_or_unroll(
        &mut self,
        reduction: &Reduction,
        bounds: Vec<Node>,
        watch: Option<Watch>,
        expr: &Expr,
    ) -> OrStop<Term> {
        let (slot, variable_bit) = (self.new_slot(), Needs::variable(self.variables.len()));
        let (inputs, nodes) = (self.inputs.clone(), self.nodes);
        let ranges = self.constant_ranges.len();
        match self.body(reduction, Variable::Slot(slot, variable_bit), true) {
            Ok(body) => {
                let (fold, variable) = (reduction.fold, reduction.variable.value.clone());
                let (element, size) = (fold.result(body.element), self.nodes - nodes);
                let hoisted = Vec::new();
                let reduce =
                    Reduce { fold, variable, slot, variable_bit, hoisted, body, size, watch };
                Ok(Node::new(Op::Reduce(Box::new(reduce)), bounds, element, expr).into())
            }
            Err(Stop::Varies(needs, _)) if needs.overlaps(variable_bit) => {
                self.inputs = inputs;
                self.constant_ranges.truncate(ranges);
                self.unroll(reduction, &bounds, expr)
            }
            Err(stop) => Err(stop),
        }
    }

    fn check_variable(&self, Spanned { value: name, span }: &Name) -> OrStop<()> {
        // A `[let]` sees the variable too, so shadowing a name would change the `[let]`'s meaning.
        let taken =
            (name == "i" && self.has_i) || matches!(self.scope.lookup(name, span), Ok(Some(_)));
        let error = if taken {
            Diagnostic::error(Code::ExprNameClash, format!("`{name}` already has a meaning here"))
                .help("give the range's variable another name")
        } else if self.variables.len() == Needs::LEVELS {
            let message = format!("ranges are nested more than {} deep", Needs::LEVELS);
            Diagnostic::error(Code::ExprTooDeep, message).help("merge some, using `/` and `%`")
        } else {
            return Ok(());
        };
        Err(error.at(span).into())
    }

    fn new_slot(&mut self) -> usize {
        self.slots += 1;
        self.slots - 1
    }

    fn body(&mut self, reduction: &Reduction, variable: Variable, guard: bool) -> OrStop<Node> {
        self.variables.push((reduction.variable.value.clone(), variable));
        let body = self.under_guard(guard, |this| this.number(&reduction.body));
        self.variables.pop();
        body
    }

    fn unroll(&mut self, reduction: &Reduction, bounds: &[Node], expr: &Expr) -> OrStop<Term> {
        let bound =
            |bound| self.value_of(bound).map(|value| as_integer(&value).unwrap_or(i64::MAX));
        let (start, end, fold) = (bound(&bounds[0])?, bound(&bounds[1])?, reduction.fold);
        let mut terms = Vec::new();
        for value in start..end {
            let guard = value > start && fold.decisive().is_some();
            let mut term = self.body(reduction, Variable::Unrolled(value), guard)?;
            let decided =
                fold.decisive().is_some() && self.known_truth(&mut term) == fold.decisive();
            terms.push(term);
            if decided {
                break;
            }
        }
        if terms.is_empty() {
            return self.no_terms(reduction, &format!("{start}..{end}"), expr);
        }
        let element = fold.result(joined_type(terms.iter().map(|term| term.element)));
        let op = Op::Chain(fold, Some((reduction.variable.value.clone(), start)));
        self.build(op, terms, element, expr)
    }

    /// Lowers an empty unrolled range. The body still gives the type: a sum of no floats is 0.0.
    fn no_terms(&mut self, reduction: &Reduction, range: &str, expr: &Expr) -> OrStop<Term> {
        self.variables.push((reduction.variable.value.clone(), Variable::Unrolled(0)));
        let sample = self.untaken(&reduction.body);
        self.variables.pop();
        let sample = sample?.map(|term| term.number(&reduction.body)).transpose()?;
        let element = reduction.fold.result(sample.map_or(ElementType::I64, |node| node.element));
        let op = match reduction.fold.check_empty(expr, range) {
            Ok(()) => Op::Chain(reduction.fold, None),
            Err(error) => Op::Fail(error),
        };
        self.build(op, Vec::new(), element, expr)
    }

    /// Whether a reduction here could make its check pass by having no terms.
    fn needs_terms(&self, fold: Fold) -> bool {
        match (fold, self.purpose) {
            (Fold::All, Purpose::Condition | Purpose::Expected(_)) => true,
            (Fold::Any, Purpose::Condition) => self.to_pass != Some(true),
            _ => false,
        }
    }

    fn constant_range(&self, fold: Fold, bounds: &[Node], expr: &Expr) -> Option<ConstantRange> {
        let is_constant = |bound: &&Node| bound.needs == Needs::NOTHING;
        let value = |bound| self.value_of(Some(bound).filter(is_constant)?).ok()?.as_integer();
        let (start, end) = (value(&bounds[0])?, value(&bounds[1])?);
        let needs_terms = self.needs_terms(fold);
        Some(ConstantRange { start, end, needs_terms, source: expr.clone() })
    }

    /// Has the run record an expectation's range, to find one that never has terms. A range inside
    /// a reduction that may stop early is left out, as its uses then vary with the chunk size.
    fn watch(&self, fold: Fold, expr: &Expr) -> Option<Watch> {
        (self.purpose != Purpose::Values && !self.may_stop_early).then(|| {
            let (number, uses) = self.watched.entry(expr.span(), expr.text());
            Watch { number, uses, needs_terms: self.needs_terms(fold) }
        })
    }

    /// Hands the constant ranges to the scope's log, or judges them now if the scope has none.
    pub(super) fn log_constant_ranges(&self) -> Result<()> {
        let own = RangeLog::default();
        let log = self.scope.range_log().unwrap_or(&own);
        for ConstantRange { start, end, needs_terms, source } in &self.constant_ranges {
            let (_, uses) = log.entry(source.span(), source.text());
            uses.note(*start, *end, *needs_terms, source.span());
        }
        own.check()
    }
}
