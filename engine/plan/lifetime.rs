//! Checks that each buffer is used only between its `alloc` and its `free`, in file order.

use crate::diagnostic::{Code, Diagnostic, Findings, Span};
use crate::scenario::{BufferId, LifetimeEvent, Region, Scenario, owner};
use crate::spec::Memory;

#[derive(Clone, Copy)]
enum State<'a> {
    /// The buffer's `alloc`, at this span, is still to come.
    NotAllocated(&'a Span),
    Alive,
    Freed(&'a Span),
}

/// Reports each use of a buffer outside its lifetime. Returns, for each buffer, whether it exists
/// before the first step, which it does unless its first `alloc` or `free` is an `alloc`.
pub fn check(scenario: &Scenario, errors: &mut Findings) -> Vec<bool> {
    let buffers = &scenario.buffers;
    let mut states = vec![State::Alive; buffers.len()];
    for action in scenario.actions.iter().rev() {
        if let Some((event, region)) = action.op.lifetime_event() {
            states[region.buffer] = match event {
                LifetimeEvent::Allocates => State::NotAllocated(&action.span),
                LifetimeEvent::Frees => State::Alive,
            };
        }
    }
    let from_start = states.iter().map(|state| matches!(state, State::Alive)).collect();
    let mut lifetimes = Lifetimes { scenario, states, errors };
    for action in &scenario.actions {
        let must_fail = action.outcomes.is_some();
        // A step that must fail may use freed device memory, which the runtime can refuse. The
        // host may touch any other kind directly, so that kind must still exist.
        let must_exist = |it: &Region| !must_fail || buffers[it.buffer].memory != Memory::Device;
        let used = action.op.accesses(scenario).into_iter().map(|(region, _)| region);
        used.filter(must_exist).for_each(|region| lifetimes.require(&region));
        match action.op.lifetime_event() {
            Some((LifetimeEvent::Allocates, region)) => lifetimes.allocate(region, must_fail),
            Some((LifetimeEvent::Frees, region)) => {
                if must_exist(region) {
                    lifetimes.require(region);
                }
                lifetimes.states[region.buffer] = State::Freed(&action.span);
            }
            None => {}
        }
    }
    for check in scenario.checks.iter().filter(|check| check.after.is_none()) {
        check.reads(buffers).iter().for_each(|region| lifetimes.require(region));
    }
    for action in scenario.exit_calls() {
        action.op.accesses(scenario).iter().for_each(|(region, _)| lifetimes.require(region));
    }
    from_start
}

struct Lifetimes<'a> {
    scenario: &'a Scenario,
    states: Vec<State<'a>>,
    errors: &'a mut Findings,
}

impl Lifetimes<'_> {
    fn error(&self, buffer: BufferId, fault: &str, span: &Span) -> Diagnostic {
        let label = &self.scenario.buffers[buffer].label;
        Diagnostic::error(Code::PlanLifetime, format!("`{label}` {fault}")).at(span)
    }

    fn require(&mut self, Region { buffer, span, .. }: &Region) {
        self.errors.add(match self.states[owner(&self.scenario.buffers, *buffer)] {
            State::Alive => return,
            State::NotAllocated(alloc) => {
                (self.error(*buffer, "is used before it is allocated", span))
                    .related(alloc, "its `alloc`")
                    .help("put an `alloc` that succeeds before this")
            }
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
