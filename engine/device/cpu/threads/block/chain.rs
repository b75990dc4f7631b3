//! Runs lanes as a chain of fibers: a lane that waits switches straight to the next lane, and only
//! the last switches back to the scheduler. The module's half is `hipscen/fiber_chain.h`.

use std::cell::Cell;
use std::ptr;

use corosensei::stack::Stack as _;

use super::{BlockContext, BlockRunner, RELEASES_PER_SLICE, Stop, index_after, rank};
use crate::device::cpu::common::abi::{Call, FiberState, Kind, Participants, Switch, Work};
use crate::device::cpu::common::{Cause, Lanes, each, signals};
use crate::device::cpu::threads::exchange::UNDEFINED;
use crate::device::cpu::threads::stacks::Stack;

pub struct Chain {
    switch: Switch,
    /// Boxed, since the module keeps pointers into it.
    fixed: Box<Fixed>,
    /// Each thread's saved state, by rank in the block. Empty until a thread has waited.
    fibers: Box<[FiberState]>,
    starts: Vec<Start>,
    /// For each warp, the lanes chained by `FiberState::next`, and those whose call is unanswered.
    linked: Vec<Lanes>,
    calling: Vec<Lanes>,
    /// The stack of `Fixed::lead`, and then one for each thread.
    pub stacks: Vec<Stack>,
}

struct Fixed {
    scheduler: FiberState,
    /// The fiber that loops over the block's threads, until one of them waits.
    lead: FiberState,
    lead_start: Start,
    work: Cell<Work>,
}

#[derive(Clone, Copy)]
struct Start {
    stack_pointer: usize,
    /// The thread's index: x and y in the halves of `value`, and z in `operand`.
    value: u64,
    operand: u64,
}

impl Start {
    fn new(
        context: &BlockContext,
        stacks: &mut Vec<Stack>,
        [x, y, z]: [u32; 3],
    ) -> Result<Self, Cause> {
        let stack = context.physical.stacks.take().map_err(|_| Cause::NoStack)?;
        // A return address of 0 makes the entry look called, and ends a debugger's backtrace.
        let stack_pointer = stack.base().get() - size_of::<usize>();
        // SAFETY: this is the aligned top word of a mapped stack, which no thread is using yet.
        unsafe { ptr::with_exposed_provenance_mut::<usize>(stack_pointer).write(0) };
        context.chain_limits.borrow_mut().push(stack.limit().get());
        stacks.push(stack);
        Ok(Self { stack_pointer, value: u64::from(x) | u64::from(y) << 32, operand: z.into() })
    }
}

impl Chain {
    fn new(context: &BlockContext, switch: Switch, work: Work) -> Result<Self, Cause> {
        let (scheduler, lead, fibers, starts, linked, calling, mut stacks) = Default::default();
        let lead_start = Start::new(context, &mut stacks, [0; 3])?;
        let fixed = Box::new(Fixed { scheduler, lead, lead_start, work: Cell::new(work) });
        Ok(Self { switch, fixed, fibers, starts, linked, calling, stacks })
    }

    fn make_fibers(&mut self, context: &BlockContext, warps: usize) -> Result<(), Cause> {
        let block = self.fixed.work.get().block;
        for index in std::iter::successors(Some([0; 3]), |&index| index_after(index, block)) {
            self.starts.push(Start::new(context, &mut self.stacks, index)?);
        }
        self.fibers = vec![FiberState::default(); self.starts.len()].into();
        (self.linked, self.calling) = (vec![0; warps], vec![0; warps]);
        Ok(())
    }

    /// Sets a fiber to start at `entry`. With `Kind::Loop` it also runs the later threads.
    #[inline]
    fn prepare(&self, fiber: &FiberState, start: Start, entry: usize, kind: Kind) {
        fiber.registers.set([start.stack_pointer, 0, entry]);
        fiber.kind.set(kind);
        fiber.lanes.set(self.fixed.work.as_ptr().expose_provenance() as u64);
        fiber.value.set(start.value);
        fiber.operand.set(start.operand);
    }

    /// Runs the chain from `first` until each fiber ends or waits. Serves calls such as `printf`.
    #[inline]
    fn run(
        &self,
        context: &BlockContext,
        first: &FiberState,
        has_slept: &mut bool,
    ) -> Result<(), Cause> {
        let mut fiber = first;
        loop {
            // SAFETY: each fiber up to `scheduler` is prepared or suspended, on its own stack that
            // `self` owns. The states are boxed cells, so the module may write them, and the one it
            // returns outlives the borrow. The launch's caller vouches for the kernel.
            fiber = signals::watch(context, || unsafe {
                &*(self.switch)(&self.fixed.scheduler, fiber)
            });
            let pointer = ptr::with_exposed_provenance::<u8>(fiber.value.get() as usize);
            let text = || ptr::slice_from_raw_parts(pointer, fiber.operand.get() as usize);
            match fiber.kind.get() {
                // SAFETY: the text belongs to the fiber, which stays suspended in `printf`.
                Kind::Print => unsafe { context.print(text()) },
                Kind::FailedAssertion => {
                    // SAFETY: the `Assertion` belongs to the fiber, which is suspended in `assert`.
                    return Err(unsafe { context.report_assertion(pointer.cast()) });
                }
                Kind::Allocate | Kind::Release | Kind::Sleep => {
                    let mut call = call_in(fiber);
                    context.answer(&mut call, has_slept, None)?;
                    fiber.value.set(call.value);
                }
                _ => return Ok(()),
            }
        }
    }

    fn link(&self, fibers: &[FiberState], lanes: Lanes) {
        let mut earlier = &FiberState::default();
        for fiber in each(lanes).map(|lane| &fibers[lane]) {
            earlier.next.set(fiber);
            earlier = fiber;
        }
        earlier.next.set(&self.fixed.scheduler);
    }
}

fn call_in(fiber: &FiberState) -> Call {
    let (kind, participants) = (fiber.kind.get(), fiber.participants.get());
    let (lanes, value, operand) = (fiber.lanes.get(), fiber.value.get(), fiber.operand.get());
    Call { kind, participants, lanes, value, operand, ..Call::default() }
}

/// Performs a shuffle and returns true, if every lane's mask names the whole warp.
fn shuffle(fibers: &[FiberState], live: Lanes) -> bool {
    let (mut values, mut is_whole) = ([UNDEFINED; Lanes::BITS as usize], true);
    for (fiber, value) in fibers.iter().zip(&mut values) {
        is_whole &= (fiber.participants.get() != Participants::Converged)
            & (fiber.lanes.get() & live == live);
        *value = fiber.value.get();
    }
    for fiber in fibers.iter().filter(|_| is_whole) {
        fiber.value.set(values.get(fiber.operand.get() as usize).copied().unwrap_or(UNDEFINED));
        fiber.lanes.set(live);
    }
    is_whole
}

impl BlockRunner {
    /// Runs the loop over the block's threads. If one waits, those after it are made ready.
    pub(super) fn start_chain(&mut self, switch: Switch, work: Work) -> Result<(), Cause> {
        let chain = match &mut self.chain {
            Some(chain) => chain,
            none => none.insert(Chain::new(&self.context, switch, work)?),
        };
        let (Fixed { scheduler, lead, lead_start, .. }, entry) =
            (&*chain.fixed, self.context.grid.kernel.entry as usize);
        chain.fixed.work.set(Work { scheduler, ..work });
        chain.prepare(lead, *lead_start, entry, Kind::Loop);
        lead.next.set(scheduler);
        chain.run(&self.context, lead, &mut self.has_slept)?;
        if lead.kind.get() == Kind::Ended {
            return Ok(());
        }
        let index = [scheduler.value.get(), scheduler.value.get() >> 32, scheduler.operand.get()];
        self.start_the_rest(rank(index.map(|part| part as u32), work.block), entry)
    }

    fn start_the_rest(&mut self, first: usize, entry: usize) -> Result<(), Cause> {
        self.make_room_for_threads();
        let Some(chain) = &mut self.chain else { return Ok(()) };
        if chain.fibers.is_empty() {
            chain.make_fibers(&self.context, self.warps.len())?;
        }
        for (fiber, &start) in chain.fibers.iter().zip(&chain.starts).skip(first + 1) {
            chain.prepare(fiber, start, entry, Kind::Begin);
        }
        chain.fibers[first] =
            FiberState { next: chain.fibers[first].next.clone(), ..chain.fixed.lead.clone() };
        let below = |rank: usize, warp: usize| {
            let lanes = rank.saturating_sub(warp * self.warp_size).min(self.warp_size);
            Lanes::MAX.unbounded_shr(Lanes::BITS - lanes as u32)
        };
        for (index, warp) in self.warps.iter_mut().enumerate() {
            warp.live = below(chain.fibers.len(), index) & !below(first, index);
            warp.ready = warp.live & !below(first + 1, index);
        }
        self.record_stops(first / self.warp_size, 1 << (first % self.warp_size))
    }

    pub(super) fn run_chain(&mut self, index: usize, lanes: Lanes) -> Result<(), Cause> {
        let (Some(chain), warp) = (&mut self.chain, &mut self.warps[index]) else { return Ok(()) };
        let must_link = std::mem::replace(&mut chain.linked[index], lanes) != lanes;
        let answered = chain.calling[index] & lanes;
        chain.calling[index] &= !lanes;
        let fibers = &chain.fibers[index * self.warp_size..];
        let fibers = &fibers[..fibers.len().min(self.warp_size)];
        if must_link {
            chain.link(fibers, lanes);
        }
        for lane in each(answered) {
            fibers[lane].lanes.set(warp.calls[lane].lanes);
            fibers[lane].value.set(warp.calls[lane].value);
        }
        let (first, is_whole) =
            (&fibers[lanes.trailing_zeros() as usize], lanes.count_ones() as usize == fibers.len());
        // The fast path: while all lanes stop in the same way, the warp is handled as a whole.
        for round in 1.. {
            chain.run(&self.context, first, &mut self.has_slept)?;
            let kind = first.kind.get();
            let is_together = is_whole && fibers.iter().all(|fiber| fiber.kind.get() == kind);
            match kind {
                Kind::PlainBarrier if is_together => warp.at_barrier = lanes,
                Kind::Ended if is_together && warp.calls.is_empty() => warp.live = 0,
                Kind::Shuffle
                    if is_together && round < RELEASES_PER_SLICE && shuffle(fibers, lanes) =>
                {
                    continue;
                }
                _ => break,
            }
            return Ok(());
        }
        self.record_stops(index, lanes)
    }

    fn record_stops(&mut self, warp: usize, lanes: Lanes) -> Result<(), Cause> {
        each(lanes).try_for_each(|lane| {
            let Some(chain) = &mut self.chain else { return Ok(()) };
            let fiber = &chain.fibers[warp * self.warp_size + lane];
            let stop = match fiber.kind.get() {
                Kind::Ended => Stop::Ended,
                Kind::PlainBarrier => Stop::Barrier([0; 3]),
                kind => {
                    let mut call = call_in(fiber);
                    if kind == Kind::Pause {
                        // SAFETY: no lock is held, and `watch` blames a bad address on the kernel.
                        signals::watch(&self.context, || unsafe { call.digest_polled_memory() });
                    }
                    chain.calling[warp] |= 1 << lane;
                    Stop::Call(call)
                }
            };
            self.record_stop(warp, lane, stop)
        })
    }
}
