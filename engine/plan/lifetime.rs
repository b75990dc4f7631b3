//! When each buffer exists, going by file order.

use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, Findings, Span};
use crate::scenario::{BufferId, Op, Region, Scenario, owner};
use crate::spec::Memory;

#[derive(Clone, Copy)]
enum State<'a> {
    /// Before its `alloc`.
    Unborn(&'a Span),
    Alive,
    Freed(&'a Span),
}

/// Which buffers exist before the first step: all whose first `alloc` or `free` is not an `alloc`.
/// Reports each use of a buffer outside its life.
pub fn check(scenario: &Scenario, errors: &mut Findings) -> Vec<bool> {
    let mut states = vec![State::Alive; scenario.buffers.len()];
    for action in scenario.actions.iter().rev() {
        match &action.op {
            Op::Alloc(region) => states[region.buffer] = State::Unborn(&action.span),
            Op::Free(region) => states[region.buffer] = State::Alive,
            _ => {}
        }
    }
    let from_start = states.iter().map(|state| matches!(state, State::Alive)).collect();
    let mut lives = Lives { scenario, states, errors };
    for action in &scenario.actions {
        let must_fail = action.outcomes.is_some();
        for region in regions(&action.op, scenario) {
            // The runtime can refuse only what it allocated itself.
            if !must_fail || scenario.buffers[region.buffer].memory != Memory::Device {
                lives.require(&region);
            }
        }
        match &action.op {
            Op::Alloc(region) => lives.allocate(region, must_fail),
            Op::Free(region) => lives.states[region.buffer] = State::Freed(&action.span),
            _ => {}
        }
    }
    for check in scenario.checks.iter().filter(|check| check.after.is_none()) {
        check.reads(&scenario.buffers).iter().for_each(|region| lives.require(region));
    }
    for action in scenario.exit_calls() {
        regions(&action.op, scenario).iter().for_each(|region| lives.require(region));
    }
    from_start
}

/// The memory that must exist for `op`.
fn regions(op: &Op, scenario: &Scenario) -> Vec<Region> {
    match op {
        Op::Launch(launch) => launch.regions().into_iter().cloned().collect(),
        Op::Copy { from, to, .. } => vec![from.clone(), to.clone()],
        Op::Fill { region, .. }
        | Op::Save { region, .. }
        | Op::Prefetch { region, .. }
        | Op::Free(region) => vec![region.clone()],
        Op::Call(call) => {
            call.regions(&scenario.buffers).into_iter().map(|(region, _)| region).collect()
        }
        Op::Check(check) => scenario.checks[*check].reads(&scenario.buffers),
        Op::Alloc(_) | Op::Wait(_) | Op::Exec(_) => Vec::new(),
    }
}

struct Lives<'a> {
    scenario: &'a Scenario,
    states: Vec<State<'a>>,
    errors: &'a mut Findings,
}

impl Lives<'_> {
    fn error(&self, buffer: BufferId, fault: &str, span: &Span) -> Diagnostic {
        let label = &self.scenario.buffers[buffer].label;
        Diagnostic::error(Code::PlanLifetime, format!("`{label}` {fault}")).at(span)
    }

    fn require(&mut self, Region { buffer, span, .. }: &Region) {
        self.errors.add(match self.states[owner(&self.scenario.buffers, *buffer)] {
            State::Alive => return,
            State::Unborn(alloc) => (self.error(*buffer, "is used before it is allocated", span))
                .related(alloc, "its `alloc`")
                .help("put an `alloc` that succeeds before this"),
            State::Freed(free) => (self.error(*buffer, "is used after it is freed", span))
                .related(free, "freed here")
                .help("free it later; an expectation can look earlier with `after`"),
        });
    }

    fn allocate(&mut self, Region { buffer, span, .. }: &Region, must_fail: bool) {
        if matches!(self.states[*buffer], State::Alive) {
            let error = self.error(*buffer, "is allocated twice", span);
            self.errors.add(error.help("`free` it first"));
        } else if !must_fail {
            self.states[*buffer] = State::Alive;
        }
    }
}
