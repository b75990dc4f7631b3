//! What the device and a module share. `kernel/host/include/hipscen/abi.h` is the other half.
//!
//! A hook that needs the device only suspends its fiber with a [`Request`]. The work is done on the
//! host thread's own stack, so a kernel cannot overflow its stack while a lock is held.

use std::ffi::c_char;
use std::sync::LazyLock;
use std::time::Instant;

/// The rate of `clock64()`, which counts nanoseconds.
pub const CLOCK_KILOHERTZ: u32 = 1_000_000;

/// The running fiber, which a module passes back to each hook.
pub type Fiber = corosensei::Yielder<(), Request>;

/// Runs a block's threads in order, until the last has returned or one that waited has.
pub type Entry = unsafe extern "C" fn(*const Work, *const Fiber);

/// The threads of one block, from `first_thread` on.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Work {
    pub arguments: *const u64,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub block_index: [u32; 3],
    pub first_thread: [u32; 3],
}

#[repr(C)]
pub struct Assertion {
    pub expression: *const c_char,
    pub file: *const c_char,
    pub function: *const c_char,
    pub line: u32,
    pub thread: [u32; 3],
}

/// Why a fiber is suspended. The pointers are valid until it is resumed.
pub enum Request {
    Barrier {
        thread: [u32; 3],
    },
    /// Null if the text could not be formatted.
    Print(*const [u8]),
    AssertionFailed(*const Assertion),
}

#[repr(C)]
pub struct Hooks {
    barrier: extern "C" fn(&Fiber, u32, u32, u32),
    print: extern "C" fn(&Fiber, *const u8, usize),
    assertion_failed: extern "C" fn(&Fiber, *const Assertion),
    nanoseconds: extern "C" fn() -> i64,
}

pub static HOOKS: Hooks = Hooks { barrier, print, assertion_failed, nanoseconds };

extern "C" fn barrier(fiber: &Fiber, x: u32, y: u32, z: u32) {
    fiber.suspend(Request::Barrier { thread: [x, y, z] });
}

extern "C" fn print(fiber: &Fiber, text: *const u8, length: usize) {
    fiber.suspend(Request::Print(std::ptr::slice_from_raw_parts(text, length)));
}

extern "C" fn assertion_failed(fiber: &Fiber, assertion: *const Assertion) {
    fiber.suspend(Request::AssertionFailed(assertion));
}

extern "C" fn nanoseconds() -> i64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as i64
}
