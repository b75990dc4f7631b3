//! The stacks that kernels' threads run on.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use corosensei::stack::{DefaultStack, StackPointer};

use crate::os::lock;

/// Above the 512 KiB that a GPU gives a thread at most. Only pages that are touched cost memory.
const STACK_BYTES: usize = 640 << 10;

/// Stacks that all began at the start of a page would compete for the same few cache sets.
const STAGGER_BYTES: usize = 320;
const STAGGER_STEPS: usize = 64;

/// What every thread has at least.
pub const USABLE_STACK_BYTES: usize = STACK_BYTES - STAGGER_BYTES * STAGGER_STEPS;

/// The addresses of the stack that has this limit, with its guard page.
pub fn span_from(limit: usize) -> std::ops::Range<usize> {
    limit..limit + rustix::param::page_size() + STACK_BYTES
}

/// A stack with a guard page below it.
pub struct Stack {
    mapping: DefaultStack,
    base: StackPointer,
}

// SAFETY: it has its mapping's guard page, and all but a small, aligned part of its bytes.
unsafe impl corosensei::stack::Stack for Stack {
    fn base(&self) -> StackPointer {
        self.base
    }

    fn limit(&self) -> StackPointer {
        self.mapping.limit()
    }
}

/// The stacks that are not in use.
#[derive(Default)]
pub struct Stacks {
    spare: Mutex<Vec<Stack>>,
    made: AtomicUsize,
}

impl Stacks {
    pub fn take(&self) -> io::Result<Stack> {
        if let Some(stack) = lock(&self.spare).pop() {
            return Ok(stack);
        }
        let mapping = DefaultStack::new(STACK_BYTES)?;
        let offset = self.made.fetch_add(1, Ordering::Relaxed) % STAGGER_STEPS * STAGGER_BYTES;
        let top = corosensei::stack::Stack::base(&mapping);
        Ok(Stack { base: StackPointer::new(top.get() - offset).unwrap_or(top), mapping })
    }

    pub fn give_back(&self, stacks: &mut Vec<Stack>) {
        lock(&self.spare).append(stacks);
    }
}
