//! Evaluates reductions such as `sum(k in 0..n, ...)`, in the cheaper of two ways.
//!
//! A *lane* is one element of the chunk that is computed at once. Many lanes with short ranges go
//! *across*: each round adds one term to every lane. Few lanes with long ranges go *along*: one
//! lane at a time, a chunk of its terms at once. Both keep the terms' order, so results are equal.

use super::column::{Column, Lanes, Mask, with_lane};
use super::{CHUNK, Eval, Frame, fold, overflow, select};
use crate::diagnostic::{Code, Diagnostic};
use crate::element::ElementType;
use crate::expr::ir::{Binary, Fold, Needs, Node, Reduce, Unrolled, Watch};

/// The fixed cost of evaluating a body once, in units of the cost of one lane.
const FIXED_COST: u64 = 64;
/// The longest range. A longer one is a mistake, such as an unsigned bound that wrapped.
const MAX_TERMS: u64 = 1 << 40;

/// Each lane's range.
pub struct Ranges {
    pub starts: Lanes<i64>,
    pub lengths: Lanes<u64>,
}

impl Frame<'_> {
    pub fn chain(&mut self, node: &Node, fold: Fold, unrolled: &Unrolled, mask: &Mask) -> Eval {
        let mut totals = fold::identity(fold, node.element);
        for (round, term) in (0..).zip(&node.args) {
            let Some(mask) = undecided(fold, &totals, mask) else { break };
            let terms = self.eval(term, &mask).map_err(|fault| match unrolled {
                Some((variable, start)) => fault.when(variable, start + round),
                None => fault,
            })?;
            overflow::check_binary(node, Binary::Add, [&totals, &terms], &mask)?;
            totals = fold::across(fold, &totals, &terms);
        }
        Ok(totals)
    }

    pub fn reduce(&mut self, node: &Node, reduce: &Reduce, mask: &Mask) -> Eval {
        let constant = node.needs.without(Needs::BUFFERS) == Needs::NOTHING;
        let Some(total) = self.evaluator.totals.get(reduce.slot).filter(|_| constant) else {
            return self.reduce_uncached(node, reduce, mask);
        };
        let total = total.get_or_init(|| Ok(self.reduce_uncached(node, reduce, mask)?.value(0)));
        Ok(Column::of(&total.clone()?).unwrap_or_else(|| unreachable!("a total is a number")))
    }

    fn reduce_uncached(&mut self, node: &Node, reduce: &Reduce, mask: &Mask) -> Eval {
        let ranges = self.ranges(node, reduce, mask)?;
        if self.lanes == 1 || !node.needs.overlaps(self.varying) {
            return Ok(self.along(node, reduce, &ranges, 0)?.0);
        }
        let active = || (0..self.lanes).filter(|lane| mask.get(*lane));
        let rounds = active().map(|lane| ranges.lengths.get(lane)).max().unwrap_or(0);
        let cost_along: u64 = active().map(|lane| 2 * ranges.lengths.get(lane) + FIXED_COST).sum();
        if rounds * (self.lanes as u64 + FIXED_COST) < cost_along {
            let bound = self.slots.len();
            let varying = self.varying;
            let totals = self.across(node, reduce, &ranges, mask);
            self.slots.truncate(bound);
            self.varying = varying;
            return totals;
        }
        let mut totals = vec![fold::identity(reduce.fold, node.element); self.lanes];
        for lane in active() {
            totals[lane] = self.along(node, reduce, &ranges, lane)?.0;
        }
        Ok(gather(&totals, node.element))
    }

    pub fn ranges(&mut self, node: &Node, reduce: &Reduce, mask: &Mask) -> Eval<Ranges> {
        let (start, end) = (self.eval(&node.args[0], mask)?, self.eval(&node.args[1], mask)?);
        let exact = |bound: &Column| match bound {
            Column::Uint(lanes) => lanes.map(i128::from),
            _ => bound.to::<i64>().map(i128::from),
        };
        let lengths = exact(&start).zip(&exact(&end), |start, end| match end {
            _ if end <= start => 0,
            _ if end > i64::MAX.into() => u64::MAX,
            _ => (end - start) as u64,
        });
        let range = |lane| format!("{}..{}", start.value(lane), end.value(lane));
        if let Some(lane) = lengths.find(mask, |length| length > MAX_TERMS) {
            let message = format!("the range {} is too large to go through", range(lane));
            return Err(node.source.error(Code::ExprTooLarge, message, "check its bounds").into());
        }
        if let Some(lane) = lengths.find(mask, |length| length == 0) {
            reduce.fold.check_empty(&node.source, &range(lane))?;
        }
        if let Some(Watch { uses, needs_terms, .. }) = &reduce.watch
            && !uses.has_had_terms()
        {
            let (starts, ends) = (exact(&start), exact(&end));
            for lane in (0..self.lanes).filter(|lane| mask.get(*lane)) {
                uses.note(starts.get(lane), ends.get(lane), *needs_terms, node.source.span());
            }
        }
        Ok(Ranges { starts: start.to(), lengths })
    }

    fn across(&mut self, node: &Node, reduce: &Reduce, ranges: &Ranges, mask: &Mask) -> Eval {
        self.hoist(reduce)?;
        if matches!(ranges.starts, Lanes::Each(_)) {
            self.varying = self.varying.with(reduce.variable_bit);
        }
        let mut totals = fold::identity(reduce.fold, node.element);
        for round in 0.. {
            let within = mask.restrict(&ranges.lengths.map(|length| round < length), true);
            let Some(live) = within.and_then(|mask| undecided(reduce.fold, &totals, &mask)) else {
                break;
            };
            let variable = ranges.starts.map(|start| start.wrapping_add_unsigned(round));
            let terms = self.terms(node, reduce, variable, &live)?;
            overflow::check_binary(node, Binary::Add, [&totals, &terms], &live)?;
            totals =
                select(&live, node.element, &fold::across(reduce.fold, &totals, &terms), &totals);
        }
        Ok(totals)
    }

    /// One lane's total and, if a term decided an `all` or `any`, the variable's value there.
    pub fn along(
        &self,
        node: &Node,
        reduce: &Reduce,
        ranges: &Ranges,
        lane: usize,
    ) -> Eval<(Column, Option<i64>)> {
        let mut frame = self.only(lane);
        frame.hoist(reduce)?;
        let mut total = fold::identity(reduce.fold, node.element);
        let mut next = ranges.starts.get(lane);
        let end = next.wrapping_add_unsigned(ranges.lengths.get(lane));
        let mut width = CHUNK;
        while next < end {
            frame.lanes = width.min((end - next) as usize);
            frame.varying = reduce.variable_bit;
            let variable = (next..next + frame.lanes as i64).collect();
            let terms = match frame.terms(node, reduce, variable, &Mask::ALL) {
                Ok(terms) => terms,
                Err(fault) if self.budget.is_some_and(|budget| budget.get() == 0) => {
                    return Err(fault);
                }
                Err(fault) if frame.lanes == 1 => return Err(fault.when(&reduce.variable, next)),
                // Retry with fewer terms: an earlier one may fail too, or decide the result.
                Err(_) => {
                    width = frame.lanes / 2;
                    continue;
                }
            };
            overflow::check_sum(node, &total, &terms, frame.lanes)?;
            total = fold::along(reduce.fold, &total, &terms, frame.lanes);
            if let Some(decisive) = reduce.fold.decisive()
                && let Some(lane) = terms.to::<bool>().find(&Mask::ALL, |term| term == decisive)
            {
                return Ok((total, Some(next + lane as i64)));
            }
            next += frame.lanes as i64;
        }
        Ok((total, None))
    }

    /// A frame that holds just `lane` of this one.
    fn only(&self, lane: usize) -> Self {
        Frame {
            lanes: 1,
            first: self.first + if self.varying.overlaps(Needs::POSITION) { lane } else { 0 },
            varying: Needs::NOTHING,
            slots: self.slots.iter().map(|(slot, column)| (*slot, column.pick(lane))).collect(),
            ..*self
        }
    }

    pub fn hoist(&mut self, reduce: &Reduce) -> Eval<()> {
        for (slot, node) in &reduce.hoisted {
            let column = self.eval(node, &Mask::ALL)?;
            self.slots.push((*slot, column));
        }
        Ok(())
    }

    fn terms(&mut self, node: &Node, reduce: &Reduce, variable: Lanes<i64>, mask: &Mask) -> Eval {
        if let Some(budget) = self.budget {
            budget.set(budget.get().saturating_sub((self.lanes as u64 + FIXED_COST) * reduce.size));
            if budget.get() == 0 {
                return Err(too_long(node).into());
            }
        }
        self.slots.push((reduce.slot, variable.into()));
        let terms = self.eval(&reduce.body, mask);
        self.slots.pop();
        terms
    }
}

/// The active lanes whose result is not yet decided. `None` if there are no such lanes.
fn undecided(fold: Fold, totals: &Column, mask: &Mask) -> Option<Mask> {
    match fold.decisive() {
        Some(decisive) => mask.restrict(&totals.to(), !decisive),
        None => Some(mask.clone()),
    }
}

fn gather(totals: &[Column], element: ElementType) -> Column {
    with_lane!(element, T => totals.iter().map(|total| total.to::<T>().get(0)).collect::<Lanes<T>>().into())
}

fn too_long(node: &Node) -> Diagnostic {
    let message = "this takes too long to work out before the run".to_owned();
    node.source.error(Code::ExprTooLarge, message, "shorten the range, or write the result itself")
}
