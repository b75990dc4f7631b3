//! The rules for a step that must fault, which leaves the device unusable and so ends its case.

use crate::diagnostic::{Code, Diagnostic, Span};
use crate::scenario::{Action, Op, Scenario};
use crate::spec::PortableOutcome;

pub fn check_nothing_follows_a_fault(scenario: &Scenario) -> Result<(), Diagnostic> {
    let Some(position) = scenario.first_fault() else { return Ok(()) };
    let next = scenario.needs_a_device_after(position);
    next.map_or(Ok(()), |next| Err(scenario.stranded(next, &scenario.actions[position].span)))
}

impl Scenario {
    fn first_fault(&self) -> Option<usize> {
        self.actions.iter().position(|action| {
            let mut outcomes = action.outcomes.iter().flat_map(|outcomes| outcomes.iter());
            outcomes.any(|outcome| outcome.portable().is_some_and(PortableOutcome::is_fault))
        })
    }

    /// A `device = "each"` step has a copy per device, and each must fault. But the first fault
    /// ends the process, so the case runs once per copy. This keeps only copy number `round`, and
    /// returns how many copies there were.
    pub fn keep_fault_of(&mut self, round: usize) -> usize {
        let Some(first) = self.first_fault() else { return 1 };
        let is_next_copy =
            |pair: &&[Action]| pair[1].span == pair[0].span && pair[1].device > pair[0].device;
        let copies = 1 + self.actions[first..].windows(2).take_while(is_next_copy).count();
        self.actions.swap(first, first + round.min(copies - 1));
        // An `after` that named any of the copies must find the one that is kept.
        let ids: Vec<String> =
            self.actions.drain(first + 1..first + copies).flat_map(|copy| copy.ids).collect();
        self.actions[first].ids.extend(ids);
        copies
    }

    /// The error for a step or check at `next`, which cannot run after the step at `fault`.
    pub fn stranded(&self, next: &Span, fault: &Span) -> Diagnostic {
        let message = "a fault ends the case, so this would never run";
        let error = Diagnostic::error(Code::PlanAfterFault, message).at(next);
        if next == fault {
            return error.help("give the step one turn; a matrix can try others");
        }
        let help = "put it before the fault, with `after` for an expectation";
        error.related(fault, "the fault is expected here").help(help)
    }

    /// The first step or check after the action at `position` that needs a working device.
    pub fn needs_a_device_after(&self, position: usize) -> Option<&Span> {
        let is_text = |op: &Op| matches!(op, Op::Check(at) if self.checks[*at].text().is_some());
        let step = self.actions[position + 1..].iter().find(|action| !is_text(&action.op));
        let check =
            self.checks.iter().find(|check| check.after.is_none() && check.text().is_none());
        step.or_else(|| self.exit_calls().next())
            .map(|step| &step.span)
            .or(check.map(|check| &check.span))
    }
}
