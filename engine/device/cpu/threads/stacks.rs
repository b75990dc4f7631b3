//! The stacks that kernels' threads run on.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use corosensei::stack::{DefaultStack, StackPointer};

use crate::device::facts::PAGE_BYTES;
use crate::os::lock;

/// More than the 512 KiB that a GPU gives a thread at most. Only touched pages cost memory.
const STACK_BYTES: usize = 640 << 10;

/// Stacks start at staggered offsets, or their tops would compete for the same few cache sets.
const STAGGER_BYTES: usize = 320;
const STAGGER_STEPS: usize = 64;

/// The least stack that any thread has.
pub const USABLE_STACK_BYTES: usize = STACK_BYTES - STAGGER_BYTES * STAGGER_STEPS;

/// The addresses of the stack whose lowest address is `limit`, with its guard page.
pub fn span_from(limit: usize) -> std::ops::Range<usize> {
    limit..limit + *PAGE_BYTES + STACK_BYTES
}

/// A stack with a guard page below it.
pub struct Stack {
    mapping: DefaultStack,
    base: StackPointer,
}

// SAFETY: the trait needs a guard page at the limit, which is the mapping's, and an aligned base
// well above it. The stagger is a multiple of 16, and leaves `USABLE_STACK_BYTES`.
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
