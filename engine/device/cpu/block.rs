//! Runs blocks on one host thread.
//!
//! A block starts as a single fiber that loops over its threads. A thread that waits at a barrier
//! keeps that fiber, and a new one takes up the loop. Then the waiting threads run in rounds, each
//! to its next barrier or its end, so those that have returned hold up no one.

use std::cell::Cell;
use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use corosensei::stack::Stack as _;
use corosensei::{Coroutine, CoroutineResult};

use super::abi::{Assertion, Fiber, Request, Work};
use super::fault::{Cause, Fault};
use super::grid::Grid;
use super::machine::Machine;
use super::signals::{self, Suspect};
use super::stacks::Stack;

/// What a host thread is running, for the report of a fault.
struct Position {
    machine: Arc<Machine>,
    grid: Arc<Grid>,
    block_index: Cell<[u32; 3]>,
    stack_limit: Cell<usize>,
}

impl Suspect for Position {
    fn stack_limit(&self) -> usize {
        self.stack_limit.get()
    }

    fn report(&self, cause: Cause) {
        let (kernel, tag) = (self.grid.kernel.name.clone(), self.grid.tag);
        let block_index = self.block_index.get();
        self.machine.progress.fail(Fault { kernel, tag, block_index, cause });
    }
}

/// One of a block's threads, or the loop over several.
struct Thread {
    /// Dropping a suspended one would unwind through C++, so after a fault it is leaked.
    fiber: ManuallyDrop<Coroutine<(), Request, (), Stack>>,
    stack_limit: usize,
}

pub struct BlockRunner {
    position: Position,
    /// The threads at the barrier, in order.
    waiting: Vec<Thread>,
    /// Empty between rounds, and kept for its capacity.
    released: Vec<Thread>,
    spare_stacks: Vec<Stack>,
}

impl BlockRunner {
    pub fn new(machine: Arc<Machine>, grid: Arc<Grid>) -> Self {
        let (block_index, stack_limit) = Default::default();
        let position = Position { machine, grid, block_index, stack_limit };
        Self { position, waiting: Vec::new(), released: Vec::new(), spare_stacks: Vec::new() }
    }

    /// Runs a block to its end, or else reports its fault. After a signal it never returns.
    pub fn run(&mut self, block_index: [u32; 3]) {
        self.position.block_index.set(block_index);
        if let Err(cause) = self.run_threads(self.position.grid.work(block_index)) {
            self.position.report(cause);
        }
    }

    fn run_threads(&mut self, mut work: Work) -> Result<(), Cause> {
        loop {
            let thread = self.start(work)?;
            match self.advance(thread)?.and_then(|waiter| thread_after(waiter, work.block)) {
                Some(next) => work.first_thread = next,
                None => break,
            }
        }
        let mut released = std::mem::take(&mut self.released);
        while !self.waiting.is_empty() && !self.position.machine.progress.has_failed() {
            std::mem::swap(&mut released, &mut self.waiting);
            for thread in released.drain(..) {
                self.advance(thread)?;
            }
        }
        self.released = released;
        Ok(())
    }

    fn start(&mut self, work: Work) -> Result<Thread, Cause> {
        let stack = match self.spare_stacks.pop() {
            Some(stack) => stack,
            None => self.position.machine.stacks.take().map_err(|_| Cause::NoStack)?,
        };
        let stack_limit = stack.limit().get();
        let entry = self.position.grid.kernel.entry;
        // SAFETY: the launch's caller vouches for the kernel and its arguments, and its stream keeps
        // the module loaded until every block has run.
        let body = move |fiber: &Fiber, ()| unsafe { entry(&work, fiber) };
        Ok(Thread { fiber: ManuallyDrop::new(Coroutine::with_stack(stack, body)), stack_limit })
    }

    /// Runs a fiber to its end, or until it waits, which gives the index of its thread.
    fn advance(&mut self, mut thread: Thread) -> Result<Option<[u32; 3]>, Cause> {
        self.position.stack_limit.set(thread.stack_limit);
        let output = &self.position.machine.output;
        while let CoroutineResult::Yield(request) =
            signals::watch(&self.position, || thread.fiber.resume(()))
        {
            match request {
                Request::Barrier { thread: index } => {
                    self.waiting.push(thread);
                    return Ok(Some(index));
                }
                Request::Print(text) if text.is_null() => output.note_loss(),
                // SAFETY: our `printf` owns the text, and is suspended.
                Request::Print(text) => output.print(unsafe { &*text }),
                // SAFETY: likewise, and the `assert` macro gives it three string literals.
                Request::AssertionFailed(failure) => return Err(unsafe { self.tell(&*failure) }),
            }
        }
        self.spare_stacks.push(ManuallyDrop::into_inner(thread.fiber).into_stack());
        Ok(None)
    }

    /// Writes a failed assertion to stderr.
    ///
    /// # Safety
    /// Its pointers are to C strings.
    unsafe fn tell(&self, assertion: &Assertion) -> Cause {
        let &Assertion { expression, file, function, line, thread: [x, y, z] } = assertion;
        // SAFETY: the caller's promise.
        let text = |pointer| unsafe { CStr::from_ptr(pointer) }.to_string_lossy();
        let [expression, file, function] = [expression, file, function].map(text);
        let [block_x, block_y, block_z] = self.position.block_index.get();
        self.position.machine.output.report(&format!(
            "{file}:{line}: {function}: block ({block_x}, {block_y}, {block_z}), \
             thread ({x}, {y}, {z}): Assertion `{expression}` failed.\n"
        ));
        Cause::Assertion(format!(
            "assertion `{expression}` failed at {file}:{line} in thread ({x}, {y}, {z})"
        ))
    }
}

impl Drop for BlockRunner {
    fn drop(&mut self) {
        self.position.machine.stacks.give_back(&mut self.spare_stacks);
    }
}

fn thread_after([x, y, z]: [u32; 3], [width, height, depth]: [u32; 3]) -> Option<[u32; 3]> {
    if x + 1 < width {
        Some([x + 1, y, z])
    } else if y + 1 < height {
        Some([0, y + 1, z])
    } else {
        (z + 1 < depth).then_some([0, 0, z + 1])
    }
}
