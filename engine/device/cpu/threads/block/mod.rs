//! The scheduler that runs blocks, one after another, on one host thread.
//!
//! A block starts as a single fiber that loops over its threads. A thread that waits keeps that
//! fiber, and a new fiber continues the loop. Then the warps take short turns (slices), until
//! all threads that have not ended are at a barrier. Threads that have returned hold up no barrier.

mod chain;

use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::sync::Arc;
use std::{mem, ptr};

use memmap2::MmapRaw;

use self::chain::Chain;
use super::fiber::Thread;
use super::grid::Grid;
use super::physical::PhysicalCpu;
use super::stacks::{Stack, span_from};
use super::warp::{StuckLoops, Warp};
use crate::device::cpu::common::abi::{Assertion, Call, Kind, Request, Threading, Work};
use crate::device::cpu::common::signals::RunningKernel;
use crate::device::cpu::common::{Cause, Lanes, each, signals};
use crate::device::cpu::sanitizer::Checker;

/// A warp's slice ends after this many groups of lanes have run, since it may spin on another warp.
const RELEASES_PER_SLICE: usize = 32;

/// The launch and block that a host thread is running. The signal handler reads it.
struct BlockContext {
    physical: Arc<PhysicalCpu>,
    grid: Arc<Grid>,
    block_index: Cell<[u32; 3]>,
    stack_limit: Cell<usize>,
    /// The lowest address of each stack of the fiber chain, any of which may be the running one.
    chain_limits: RefCell<Vec<usize>>,
}

impl RunningKernel for BlockContext {
    fn stack_limit(&self, stack_pointer: usize) -> usize {
        let holds = |limit: &usize| span_from(*limit).contains(&stack_pointer);
        let in_chain =
            self.chain_limits.try_borrow().ok().and_then(|all| all.iter().copied().find(holds));
        in_chain.unwrap_or(self.stack_limit.get())
    }

    fn report(&self, cause: Cause) {
        self.physical.progress.fail(self.grid.fault(self.block_index.get(), cause));
    }
}

/// Why a thread stopped running.
enum Stop {
    Ended,
    /// At a barrier that takes no vote, with the thread's index.
    Barrier([u32; 3]),
    Call(Call),
}

pub struct BlockRunner {
    context: BlockContext,
    warp_size: usize,
    /// The threads that wait, by rank (linear index) in the block. Empty until one has waited.
    threads: Vec<Option<Thread>>,
    warps: Vec<Warp>,
    stuck_loops: StuckLoops,
    /// How many threads have voted true at the current barrier.
    votes: u64,
    has_slept: bool,
    spare_stacks: Vec<Stack>,
    /// The mapping of the dynamic shared memory, with its guard pages, and its first byte.
    dynamic_shared: Option<(MmapRaw, *mut u8)>,
    checker: Option<Box<Checker>>,
    /// Replaces `threads` for a module with [`Threading::Chain`].
    chain: Option<Chain>,
}

impl BlockRunner {
    pub fn new(physical: Arc<PhysicalCpu>, grid: Arc<Grid>) -> Self {
        let (block_index, stack_limit, chain_limits, threads, warps, spare_stacks) =
            Default::default();
        Self {
            warp_size: physical.warp_size as usize,
            context: BlockContext { physical, grid, block_index, stack_limit, chain_limits },
            chain: None,
            threads,
            warps,
            stuck_loops: StuckLoops::new(),
            votes: 0,
            has_slept: false,
            spare_stacks,
            dynamic_shared: None,
            checker: None,
        }
    }

    /// Fills shared memory with `byte`, since zeros would hide a kernel's failure to clear it. The
    /// first call also maps the dynamic shared memory, and starts the sanitizer's checker.
    ///
    /// # Safety
    /// The kernel's module is loaded.
    pub unsafe fn fill_shared_memory(&mut self, byte: u8) {
        let BlockContext { physical, grid, .. } = &self.context;
        // SAFETY: the module is loaded, and `&mut self` shows that no block is running here.
        unsafe { grid.kernel.shared_memory.fill(byte) };
        let bytes = grid.shared_bytes as usize;
        if bytes > 0 && self.dynamic_shared.is_none() {
            let Ok((mapping, start)) = physical.mapper.map(bytes, true) else {
                return self.context.report(Cause::NoStack);
            };
            self.dynamic_shared = Some((mapping, ptr::with_exposed_provenance_mut(start as usize)));
        }
        if let Some((_, start)) = self.dynamic_shared {
            // SAFETY: `bytes` bytes were mapped at `start`, and only this runner uses them.
            unsafe { start.write_bytes(byte, bytes) };
        }
        if let Some(checked) = grid.checked.get().filter(|_| self.checker.is_none()) {
            let start = self.dynamic_shared.as_ref().map_or(0, |(_, start)| start.addr());
            // SAFETY: the caller keeps the module loaded.
            let anchor = unsafe { grid.kernel.shared_memory.anchor() };
            self.checker = Some(Checker::new(checked.clone(), anchor, start..start + bytes));
        }
    }

    /// Runs a block to its end, or else reports its fault. After a signal it never returns.
    pub fn run(&mut self, block_index: [u32; 3]) {
        self.context.block_index.set(block_index);
        if let Some(checker) = &mut self.checker {
            checker.begin_block(block_index);
        }
        let shared = self.dynamic_shared.as_ref().map_or(ptr::null_mut(), |&(_, start)| start);
        let work = self.context.grid.work(block_index, shared);
        let started = match self.context.grid.kernel.threading {
            Threading::Chain(switch) => self.start_chain(switch, work),
            Threading::Fibers | Threading::Loop => self.start_threads(work),
        };
        let outcome = started
            .and_then(|()| self.finish_threads())
            .and_then(|()| self.context.grid.sync.as_ref().map_or(Ok(()), |sync| sync.leave()));
        if let Err(cause) = outcome {
            self.checker.as_ref().inspect(|checker| checker.explain(&cause));
            self.context.report(cause);
        }
    }

    /// Runs each thread until it ends or first waits.
    fn start_threads(&mut self, mut work: Work) -> Result<(), Cause> {
        loop {
            let stack = match self.spare_stacks.pop() {
                Some(stack) => stack,
                None => self.context.physical.stacks.take().map_err(|_| Cause::NoStack)?,
            };
            // SAFETY: the launch's caller vouches for the kernel and its arguments, and its stream
            // keeps the module loaded until every block has run.
            let mut thread = unsafe { Thread::new(stack, self.context.grid.kernel.entry, work) };
            let checker =
                self.checker.as_mut().map(|own| own.switch_to(rank(work.first_thread, work.block)));
            let stop = self.context.advance(&mut thread, &mut self.has_slept, checker)?;
            let last = match stop {
                Stop::Ended => {
                    self.spare_stacks.push(thread.into_stack());
                    if let Threading::Loop = self.context.grid.kernel.threading {
                        return Ok(());
                    }
                    work.first_thread
                }
                Stop::Barrier(index) | Stop::Call(Call { thread: index, .. }) => {
                    self.keep_thread(thread, rank(index, work.block), stop)?;
                    index
                }
            };
            match index_after(last, work.block) {
                Some(next) => work.first_thread = next,
                None => return Ok(()),
            }
        }
    }

    /// Adds a thread to its warp, when it waits for the first time.
    fn keep_thread(&mut self, thread: Thread, rank: usize, stop: Stop) -> Result<(), Cause> {
        self.make_room_for_threads();
        let (warp, lane) = (rank >> self.warp_size.ilog2(), rank & (self.warp_size - 1));
        self.threads[rank] = Some(thread);
        self.warps[warp].live |= 1 << lane;
        self.record_stop(warp, lane, stop)
    }

    fn make_room_for_threads(&mut self) {
        if self.threads.is_empty() {
            let count = self.context.grid.threads_per_block();
            self.threads.resize_with(count, || None);
            self.warps.resize_with(count.div_ceil(self.warp_size), Warp::default);
        }
    }

    fn finish_threads(&mut self) -> Result<(), Cause> {
        while self.warps.iter().any(|warp| warp.live != 0) {
            if self.context.physical.progress.has_failed() {
                break;
            }
            let mut has_run = false;
            let mut is_idle = mem::take(&mut self.has_slept);
            for warp in 0..self.warps.len() {
                has_run |= self.run_slice(warp)?;
                is_idle |= mem::take(&mut self.warps[warp].is_idle);
            }
            if !has_run {
                self.pass_barrier()?;
            } else if is_idle {
                // A thread is spinning or asleep, and what it waits for may need this core.
                std::thread::yield_now();
            }
        }
        Ok(())
    }

    /// Runs a warp for one slice, and returns whether any of its lanes ran.
    fn run_slice(&mut self, warp: usize) -> Result<bool, Cause> {
        self.warps[warp].begin_slice();
        for releases in 0..RELEASES_PER_SLICE {
            let lanes = self.warps[warp].release(&mut self.stuck_loops);
            if lanes == 0 {
                return Ok(releases > 0);
            }
            if let Some(checker) = &mut self.checker {
                checker.note_release(warp, lanes, &self.warps[warp].calls);
            }
            match self.chain {
                Some(_) => self.run_chain(warp, lanes)?,
                None => self.run_fibers(warp, lanes)?,
            }
        }
        Ok(true)
    }

    fn run_fibers(&mut self, warp: usize, lanes: Lanes) -> Result<(), Cause> {
        for lane in each(lanes) {
            let Some(thread) = &mut self.threads[warp * self.warp_size + lane] else { continue };
            if let Some(call) = thread.call() {
                *call = self.warps[warp].calls[lane];
            }
            let checker =
                self.checker.as_mut().map(|own| own.switch_to(warp * self.warp_size + lane));
            let stop = self.context.advance(thread, &mut self.has_slept, checker)?;
            self.record_stop(warp, lane, stop)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn record_stop(&mut self, index: usize, lane: usize, stop: Stop) -> Result<(), Cause> {
        let (warp, thread) =
            (&mut self.warps[index], &mut self.threads[index * self.warp_size + lane]);
        match stop {
            Stop::Barrier(_) => warp.at_barrier |= 1 << lane,
            Stop::Ended => {
                warp.end(lane);
                if let Some(thread) = thread.take() {
                    self.spare_stacks.push(thread.into_stack());
                }
            }
            Stop::Call(call) => {
                warp.make_room_for_calls(self.warp_size);
                if let Some(thread) = thread {
                    thread.locate(call.frame, &mut warp.places[lane]);
                }
                self.votes += u64::from(call.kind == Kind::Barrier && call.value != 0);
                if !warp.arrive(lane, call) {
                    return Err(Cause::NotInMask { warp: index, lane, mask: call.lanes });
                }
            }
        }
        Ok(())
    }

    /// Called when no thread can run. Opens the barrier or grid sync if all are at it, or fails.
    fn pass_barrier(&mut self) -> Result<(), Cause> {
        let BlockContext { physical, grid, .. } = &self.context;
        if self.warps.iter().any(|warp| warp.at_barrier != warp.live) {
            if self.warps.iter().any(|warp| warp.at_grid_sync != warp.live) {
                let mut warps = self.warps.iter().enumerate();
                let cause = warps.find_map(|(index, warp)| warp.deadlock(index));
                return Err(cause.unwrap_or(Cause::SplitGrid));
            }
            let wait = || grid.sync.as_ref().ok_or(Cause::NotCooperative)?.wait(&physical.progress);
            self.checker.as_mut().map_or_else(wait, |checker| checker.sync_grid(wait))?;
        }
        if let Some(checker) = &mut self.checker {
            checker.open_barrier();
        }
        let votes = mem::take(&mut self.votes);
        for warp in &mut self.warps {
            (warp.ready, warp.at_barrier, warp.at_grid_sync) = (warp.live, 0, 0);
            warp.calls.iter_mut().for_each(|call| call.value = votes);
        }
        Ok(())
    }
}

impl BlockContext {
    /// Runs a thread until it ends or must wait, and meanwhile serves its other requests.
    #[inline(always)]
    fn advance(
        &self,
        thread: &mut Thread,
        has_slept: &mut bool,
        mut checker: Option<&mut Checker>,
    ) -> Result<Stop, Cause> {
        self.stack_limit.set(thread.stack_limit);
        loop {
            let mut resume = || signals::watch(self, || thread.resume());
            let request = match &mut checker {
                Some(checker) => checker.watch(span_from(self.stack_limit.get()), resume),
                None => resume(),
            };
            match request {
                None => return Ok(Stop::Ended),
                Some(Request::Barrier { thread: index }) => return Ok(Stop::Barrier(index)),
                // SAFETY: the text is the thread's, which stays suspended in `printf` meanwhile.
                Some(Request::Print(text)) => unsafe { self.print(text) },
                Some(Request::AssertionFailed(failure)) => {
                    // SAFETY: the thread is suspended in `assert`, and is never resumed.
                    return Err(unsafe { self.report_assertion(failure) });
                }
                Some(Request::Call(_)) => {
                    let Some(call) = thread.call() else { continue };
                    if !self.answer(call, has_slept, checker.as_deref_mut())? {
                        return Ok(Stop::Call(*call));
                    } else if let Call { kind: Kind::Begin, value, .. } = *call {
                        thread.outermost_frame = value as usize;
                    }
                }
            }
        }
    }

    /// # Safety
    /// `text` is null, or is the buffer of a thread that stays suspended in `printf`.
    unsafe fn print(&self, text: *const [u8]) {
        // SAFETY: the buffer is live and unchanged while its thread is suspended.
        match unsafe { text.as_ref() } {
            Some(text) => self.physical.output.print(text),
            None => self.physical.output.note_loss(),
        }
    }

    /// Writes a failed assertion to stderr, and returns it as the cause of the kernel's death.
    ///
    /// # Safety
    /// The struct and its three C strings belong to a thread that is suspended in `assert`.
    unsafe fn report_assertion(&self, assertion: *const Assertion) -> Cause {
        // SAFETY: the suspended thread's stack holds the struct.
        let &Assertion { expression, file, function, line, thread: [x, y, z] } =
            unsafe { &*assertion };
        // SAFETY: the pointers are to string literals of the loaded module.
        let text = |pointer| unsafe { CStr::from_ptr(pointer) }.to_string_lossy();
        let [expression, file, function] = [expression, file, function].map(text);
        let [block_x, block_y, block_z] = self.block_index.get();
        self.physical.output.report(&format!(
            "{file}:{line}: {function}: block ({block_x}, {block_y}, {block_z}), \
             thread ({x}, {y}, {z}): Assertion `{expression}` failed.\n"
        ));
        Cause::Assertion(format!(
            "assertion `{expression}` failed at {file}:{line} in thread ({x}, {y}, {z})"
        ))
    }

    /// Serves a call that needs no other thread. Returns false if the thread must wait instead.
    #[inline(always)]
    fn answer(
        &self,
        call: &mut Call,
        has_slept: &mut bool,
        mut checker: Option<&mut Checker>,
    ) -> Result<bool, Cause> {
        let (heap, value) = (&self.grid.kernel.heap, call.value);
        if let Some(checker) = &mut checker {
            checker.note_call(call);
        }
        match (call.kind, checker) {
            (Kind::Begin, _) => {}
            (Kind::Allocate, None) => {
                call.value = heap.allocate(&self.physical, value).unwrap_or(0)
            }
            (Kind::Allocate, Some(checker)) => {
                call.value =
                    checker.allocate(value, || heap.allocate(&self.physical, value)).unwrap_or(0)
            }
            (Kind::Release, None) => heap.release(value)?,
            (Kind::Release, Some(checker)) => heap.release(checker.free(value)?)?,
            (Kind::Sleep, _) => *has_slept = true,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Drop for BlockRunner {
    fn drop(&mut self) {
        self.spare_stacks.extend(self.chain.take().into_iter().flat_map(|chain| chain.stacks));
        self.context.physical.stacks.give_back(&mut self.spare_stacks);
    }
}

fn rank([x, y, z]: [u32; 3], [width, height, _]: [u32; 3]) -> usize {
    ((z * height + y) * width + x) as usize
}

pub fn index_after([x, y, z]: [u32; 3], [width, height, depth]: [u32; 3]) -> Option<[u32; 3]> {
    if x + 1 < width {
        Some([x + 1, y, z])
    } else if y + 1 < height {
        Some([0, y + 1, z])
    } else {
        (z + 1 < depth).then_some([0, 0, z + 1])
    }
}
