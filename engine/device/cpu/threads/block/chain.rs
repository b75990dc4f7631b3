//! Runs lanes as a relay: each that waits resumes the next itself, and only the last comes back.
//! `kernel/host/include/hipscen/relay.h` is the other half.

use std::cell::Cell;
use std::ptr;

use corosensei::stack::Stack as _;

use super::{BlockRunner, Position, RELEASES_PER_TURN, Stop, index_after, rank};
use crate::device::cpu::common::abi::{Call, Company, HandOver, Kind, Seat, Work};
use crate::device::cpu::common::fault::Cause;
use crate::device::cpu::common::lanes::{Lanes, each};
use crate::device::cpu::common::signals;
use crate::device::cpu::threads::exchange::UNDEFINED;
use crate::device::cpu::threads::stacks::Stack;

pub struct Relay {
    hand_over: HandOver,
    /// Boxed, since the module keeps their addresses.
    fixed: Box<Fixed>,
    /// By rank. Empty until a thread has waited.
    seats: Box<[Seat]>,
    starts: Vec<Start>,
    /// For each warp, the lanes whose `next` are in order, and those that wait for an answer.
    linked: Vec<Lanes>,
    calling: Vec<Lanes>,
    /// The loop's is the first.
    stacks: Vec<Stack>,
}

struct Fixed {
    home: Seat,
    /// The loop over the block's threads, until one waits.
    lead: Seat,
    lead_start: Start,
    work: Cell<Work>,
}

#[derive(Clone, Copy)]
struct Start {
    stack_pointer: usize,
    /// The thread's index, as the module reads it.
    value: u64,
    operand: u64,
}

impl Start {
    fn new(
        position: &Position,
        stacks: &mut Vec<Stack>,
        [x, y, z]: [u32; 3],
    ) -> Result<Self, Cause> {
        let stack = position.machine.stacks.take().map_err(|_| Cause::NoStack)?;
        // As if it had been called, from address 0, where a debugger stops.
        let stack_pointer = stack.base().get() - size_of::<usize>();
        // SAFETY: it is the top word of a stack that is not in use.
        unsafe { ptr::with_exposed_provenance_mut::<usize>(stack_pointer).write(0) };
        position.relay_limits.borrow_mut().push(stack.limit().get());
        stacks.push(stack);
        Ok(Self { stack_pointer, value: u64::from(x) | u64::from(y) << 32, operand: z.into() })
    }
}

impl Relay {
    fn new(position: &Position, hand_over: HandOver, work: Work) -> Result<Self, Cause> {
        let (home, lead, seats, starts, linked, calling, mut stacks) = Default::default();
        let lead_start = Start::new(position, &mut stacks, [0; 3])?;
        let fixed = Box::new(Fixed { home, lead, lead_start, work: Cell::new(work) });
        Ok(Self { hand_over, fixed, seats, starts, linked, calling, stacks })
    }

    pub fn into_stacks(self) -> Vec<Stack> {
        self.stacks
    }

    fn make_seats(&mut self, position: &Position, warps: usize) -> Result<(), Cause> {
        let block = self.fixed.work.get().block;
        for index in std::iter::successors(Some([0; 3]), |&index| index_after(index, block)) {
            self.starts.push(Start::new(position, &mut self.stacks, index)?);
        }
        self.seats = vec![Seat::default(); self.starts.len()].into();
        (self.linked, self.calling) = (vec![0; warps], vec![0; warps]);
        Ok(())
    }

    /// With `Kind::Loop` it goes on to the threads after its first.
    #[inline]
    fn prepare(&self, seat: &Seat, start: Start, entry: usize, kind: Kind) {
        seat.registers.set([start.stack_pointer, 0, entry]);
        seat.kind.set(kind);
        seat.lanes.set(self.fixed.work.as_ptr().expose_provenance() as u64);
        seat.value.set(start.value);
        seat.operand.set(start.operand);
    }

    /// Runs `first` and those after it until each has ended or waits, and does what else they ask.
    #[inline]
    fn run(&self, position: &Position, first: &Seat, has_slept: &mut bool) -> Result<(), Cause> {
        let mut seat = first;
        loop {
            // SAFETY: the seat is prepared or suspended, as is each after it up to `home`. The
            // launch's caller vouches for the kernel, and one of these seats comes back.
            seat =
                signals::watch(position, || unsafe { &*(self.hand_over)(&self.fixed.home, seat) });
            let pointer = || ptr::with_exposed_provenance::<u8>(seat.value.get() as usize);
            match seat.kind.get() {
                // SAFETY: it is suspended in `printf`.
                Kind::Print => unsafe {
                    position
                        .print(ptr::slice_from_raw_parts(pointer(), seat.operand.get() as usize))
                },
                // SAFETY: it is suspended in `assert`.
                Kind::FailedAssertion => return Err(unsafe { position.tell(pointer().cast()) }),
                Kind::Allocate | Kind::Release | Kind::Sleep => {
                    let mut call = call_in(seat);
                    position.answer(&mut call, has_slept, None)?;
                    seat.value.set(call.value);
                }
                _ => return Ok(()),
            }
        }
    }

    fn link(&self, seats: &[Seat], lanes: Lanes) {
        let mut earlier = &Seat::default();
        for seat in each(lanes).map(|lane| &seats[lane]) {
            earlier.next.set(seat);
            earlier = seat;
        }
        earlier.next.set(&self.fixed.home);
    }
}

fn call_in(seat: &Seat) -> Call {
    let (kind, company) = (seat.kind.get(), seat.company.get());
    let (lanes, value, operand) = (seat.lanes.get(), seat.value.get(), seat.operand.get());
    Call { kind, company, lanes, value, operand, ..Call::default() }
}

/// Answers a whole warp, if each of its lanes is at a shuffle that names them all.
fn shuffle(seats: &[Seat], live: Lanes) -> bool {
    let (mut values, mut is_whole) = ([UNDEFINED; Lanes::BITS as usize], true);
    for (seat, value) in seats.iter().zip(&mut values) {
        is_whole &= (seat.company.get() != Company::Converged) & (seat.lanes.get() & live == live);
        *value = seat.value.get();
    }
    for seat in seats.iter().filter(|_| is_whole) {
        seat.value.set(values.get(seat.operand.get() as usize).copied().unwrap_or(UNDEFINED));
        seat.lanes.set(live);
    }
    is_whole
}

impl BlockRunner {
    /// Runs the loop over the block's threads. If one waits, those after it are made ready.
    pub(super) fn start_relay(&mut self, hand_over: HandOver, work: Work) -> Result<(), Cause> {
        let relay = match &mut self.relay {
            Some(relay) => relay,
            none => none.insert(Relay::new(&self.position, hand_over, work)?),
        };
        let (Fixed { home, lead, lead_start, .. }, entry) =
            (&*relay.fixed, self.position.grid.kernel.entry as usize);
        relay.fixed.work.set(Work { home, ..work });
        relay.prepare(lead, *lead_start, entry, Kind::Loop);
        lead.next.set(home);
        relay.run(&self.position, lead, &mut self.has_slept)?;
        if lead.kind.get() == Kind::Ended {
            return Ok(());
        }
        let index = [home.value.get(), home.value.get() >> 32, home.operand.get()];
        self.seat_the_rest(rank(index.map(|part| part as u32), work.block), entry)
    }

    fn seat_the_rest(&mut self, first: usize, entry: usize) -> Result<(), Cause> {
        self.make_room_for_threads();
        let Some(relay) = &mut self.relay else { return Ok(()) };
        if relay.seats.is_empty() {
            relay.make_seats(&self.position, self.warps.len())?;
        }
        for (seat, &start) in relay.seats.iter().zip(&relay.starts).skip(first + 1) {
            relay.prepare(seat, start, entry, Kind::Begin);
        }
        relay.seats[first] =
            Seat { next: relay.seats[first].next.clone(), ..relay.fixed.lead.clone() };
        let below = |rank: usize, warp: usize| {
            let lanes = rank.saturating_sub(warp * self.warp_size).min(self.warp_size);
            Lanes::MAX.unbounded_shr(Lanes::BITS - lanes as u32)
        };
        for (index, warp) in self.warps.iter_mut().enumerate() {
            warp.live = below(relay.seats.len(), index) & !below(first, index);
            warp.ready = warp.live & !below(first + 1, index);
        }
        self.settle_seats(first / self.warp_size, 1 << (first % self.warp_size))
    }

    pub(super) fn run_in_relay(&mut self, index: usize, lanes: Lanes) -> Result<(), Cause> {
        let (Some(relay), warp) = (&mut self.relay, &mut self.warps[index]) else { return Ok(()) };
        let must_link = std::mem::replace(&mut relay.linked[index], lanes) != lanes;
        let answered = relay.calling[index] & lanes;
        relay.calling[index] &= !lanes;
        let seats = &relay.seats[index * self.warp_size..];
        let seats = &seats[..seats.len().min(self.warp_size)];
        if must_link {
            relay.link(seats, lanes);
        }
        for lane in each(answered) {
            seats[lane].lanes.set(warp.calls[lane].lanes);
            seats[lane].value.set(warp.calls[lane].value);
        }
        let (first, is_whole) =
            (&seats[lanes.trailing_zeros() as usize], lanes.count_ones() as usize == seats.len());
        // A warp that stays together is dealt with at once, and not lane by lane.
        for turn in 1.. {
            relay.run(&self.position, first, &mut self.has_slept)?;
            let kind = first.kind.get();
            let is_together = is_whole && seats.iter().all(|seat| seat.kind.get() == kind);
            match kind {
                Kind::PlainBarrier if is_together => warp.at_barrier = lanes,
                Kind::Ended if is_together && warp.calls.is_empty() => warp.live = 0,
                Kind::Shuffle
                    if is_together && turn < RELEASES_PER_TURN && shuffle(seats, lanes) =>
                {
                    continue;
                }
                _ => break,
            }
            return Ok(());
        }
        self.settle_seats(index, lanes)
    }

    fn settle_seats(&mut self, warp: usize, lanes: Lanes) -> Result<(), Cause> {
        each(lanes).try_for_each(|lane| {
            let Some(relay) = &mut self.relay else { return Ok(()) };
            let seat = &relay.seats[warp * self.warp_size + lane];
            let stop = match seat.kind.get() {
                Kind::Ended => Stop::Ended,
                Kind::PlainBarrier => Stop::Barrier([0; 3]),
                kind => {
                    let mut call = call_in(seat);
                    if kind == Kind::Pause {
                        // SAFETY: it is watched.
                        signals::watch(&self.position, || unsafe { call.take_digest() });
                    }
                    relay.calling[warp] |= 1 << lane;
                    Stop::Call(call)
                }
            };
            self.settle(warp, lane, stop)
        })
    }
}
