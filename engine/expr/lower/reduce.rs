//! Reductions: as a loop where possible, unrolled where the variable must be a constant.

use super::{Lowering, Step, Stop, Term, Variable, as_integer, either};
use crate::diagnostic::{Diagnostic, Spanned};
use crate::expr::ir::{Needs, Node, Op, Reduce};
use crate::expr::syntax::Reduction;
use crate::expr::{ElementType, Expr, machine};

impl Lowering<'_> {
    pub(super) fn reduction(&mut self, reduction: &Reduction, expr: &Expr) -> Step<Term> {
        self.check_variable(&reduction.variable)?;
        let bounds = vec![self.integer(&reduction.start)?, self.integer(&reduction.end)?];
        let (slot, mark) = (self.new_slot(), Needs::variable(self.variables.len()));
        let (inputs, nodes) = (self.inputs.clone(), self.nodes);
        match self.body(reduction, Variable::Slot(slot, mark), true) {
            Ok(mut body) => {
                let mut hoisted = Vec::new();
                self.hoist(&mut body, mark, &mut hoisted);
                let (fold, variable) = (reduction.fold, reduction.variable.value.clone());
                let (element, size) = (fold.result(body.element), self.nodes - nodes);
                let reduce = Reduce { fold, variable, slot, mark, hoisted, body, size };
                Ok(Node::new(Op::Reduce(Box::new(reduce)), bounds, element, expr).into())
            }
            Err(Stop::Varies(needs, _)) if needs.overlaps(mark) => {
                self.inputs = inputs;
                self.unroll(reduction, &bounds, expr)
            }
            Err(stop) => Err(stop),
        }
    }

    fn check_variable(&self, Spanned { value: name, span }: &Spanned<String>) -> Step<()> {
        // A `let` sees the variable too, so hiding a name would change what the `let` means.
        let taken = (name == "i" && self.has_position)
            || matches!(self.scope.lookup(name, span), Ok(Some(_)));
        let error = if taken {
            Diagnostic::error("expr::name_clash", format!("`{name}` already has a meaning here"))
                .help("give the range's variable another name")
        } else if self.variables.len() == Needs::LEVELS {
            let message = format!("ranges are nested more than {} deep", Needs::LEVELS);
            Diagnostic::error("expr::too_deep", message).help("merge some, using `/` and `%`")
        } else {
            return Ok(());
        };
        Err(error.at(span).into())
    }

    fn new_slot(&mut self) -> usize {
        self.slots += 1;
        self.slots - 1
    }

    fn body(&mut self, reduction: &Reduction, variable: Variable, guard: bool) -> Step<Node> {
        self.variables.push((reduction.variable.value.clone(), variable));
        let body = self.under_guard(guard, |this| this.number(&reduction.body));
        self.variables.pop();
        body
    }

    fn unroll(&mut self, reduction: &Reduction, bounds: &[Node], expr: &Expr) -> Step<Term> {
        let bound = |bound| self.settle(bound).map(|value| as_integer(&value).unwrap_or(i64::MAX));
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
        let element = fold.result(either(terms.iter().map(|term| term.element)));
        self.build(
            Op::Chain(fold, Some((reduction.variable.value.clone(), start))),
            terms,
            element,
            expr,
        )
    }

    /// An empty range still has its body's type: `sum(d in 0..dev, a@d[i])` is a float on device 0.
    fn no_terms(&mut self, reduction: &Reduction, range: &str, expr: &Expr) -> Step<Term> {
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

    /// Moves what is the same in every round out of the loop, if it cannot fail.
    fn hoist(&mut self, node: &mut Node, mark: Needs, hoisted: &mut Vec<(usize, Node)>) {
        if node.folded.is_some() || node.args.is_empty() {
            return;
        }
        if node.needs.overlaps(mark) || may_fail(node) {
            return node.args.iter_mut().for_each(|arg| self.hoist(arg, mark, hoisted));
        }
        let slot = self.new_slot();
        let read = Node::slot(slot, node.needs, node.element, &node.label);
        hoisted.push((slot, std::mem::replace(node, read)));
    }
}

fn may_fail(node: &Node) -> bool {
    let itself = match node.op {
        _ if node.folded.is_some() => return false,
        Op::Fail(_) | Op::Load(_) | Op::Item(_) | Op::Reduce(_) => true,
        Op::Binary(op, _) if op.divides() || op.shifts() => {
            !node.args[1].folded.as_ref().is_some_and(|right| machine::accepts(op, right))
        }
        _ => false,
    };
    itself || node.args.iter().any(may_fail)
}
