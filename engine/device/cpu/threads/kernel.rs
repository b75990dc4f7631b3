//! What running a kernel needs from its module.

use std::ops::Range;
use std::sync::Arc;

use super::heap::Heap;
use crate::device::cpu::common::abi::{Entry, Threading};
use crate::device::cpu::sanitizer::Program;

/// A kernel's entry point and traits. Its functions are valid only while the module is loaded.
#[derive(Clone)]
pub struct KernelCode {
    pub name: Arc<str>,
    pub entry: Entry,
    pub argument_words: usize,
    pub threading: Threading,
    pub shared_memory: SharedMemory,
    pub heap: Arc<Heap>,
    pub program: Option<Arc<Program>>,
}

/// A module's `__shared__` variables, which are thread-local.
#[derive(Clone)]
pub struct SharedMemory {
    pub anchor: unsafe extern "C" fn() -> *mut u8,
    /// Where the variables are, relative to the anchor: a thread-local byte of the module's.
    pub offsets: Range<isize>,
}

impl SharedMemory {
    /// The address of the anchor in this host thread's copy of the variables.
    ///
    /// # Safety
    /// The module is loaded.
    pub unsafe fn anchor(&self) -> usize {
        // SAFETY: the function is in a loaded module, and only returns an address.
        unsafe { (self.anchor)() }.expose_provenance()
    }

    /// Fills this host thread's copy with `byte`. Zeros would hide a kernel's failure to clear it.
    ///
    /// # Safety
    /// The module is loaded, and this host thread is not partway through one of its blocks.
    pub unsafe fn fill(&self, byte: u8) {
        // SAFETY: the offsets are within the storage that holds the anchor, and the built-in
        // variables there are all set anew for each block.
        unsafe { (self.anchor)().offset(self.offsets.start).write_bytes(byte, self.offsets.len()) }
    }
}
