//! What the device and a module share. `kernel/host/include/hipscen/abi.h` is the other half.
//!
//! A hook that needs the device only suspends its fiber with a [`Request`]. The work is done on the
//! host thread's own stack, so a kernel cannot overflow its stack while a lock is held.

use std::cell::Cell;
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
    pub dynamic_shared: *mut u8,
    pub is_cooperative: u32,
    /// Null but in a relay.
    pub scheduler: *const FiberState,
}

/// How a module was compiled.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Traits {
    pub warp_size: u32,
    /// A [`Threading`], by its number.
    pub threading: u32,
}

/// How a module's threads are run.
#[derive(Clone, Copy)]
pub enum Threading {
    /// An [`Entry`] runs one thread, and each [`Call`] has its frame.
    Fibers,
    /// An [`Entry`] loops over threads until one waits.
    Loop,
    /// Likewise, and threads switch to each other with no hooks.
    Chain(Switch),
}

/// Suspends the caller in the first seat and resumes the second. Gives the one that came back.
pub type Switch = unsafe extern "C" fn(*const FiberState, *const FiberState) -> *const FiberState;

/// A suspended thread in a relay: `Fiber` in `relay.h`.
#[repr(C, align(64))]
#[derive(Clone, Default)]
pub struct FiberState {
    /// Its stack pointer, its frame pointer, and where it goes on.
    pub registers: Cell<[usize; 3]>,
    pub next: Cell<*const FiberState>,
    pub kind: Cell<Kind>,
    pub participants: Cell<Participants>,
    pub lanes: Cell<u64>,
    pub value: Cell<u64>,
    pub operand: Cell<u64>,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(dead_code, reason = "modules make them")]
pub enum Kind {
    /// The value is the frame that the kernel is called from.
    #[default]
    Begin,
    Allocate,
    Release,
    /// The thread has nothing to do but wait.
    Sleep,
    /// The value is a vote, and the answer is the block's count.
    Barrier,
    GridSync,
    /// Lets other threads run. The device gets a digest of the memory that the thread is about to
    /// use as the value, or 0.
    Pause,
    /// The same in lockstep, where it also waits for lanes that are behind.
    Step,
    /// The end of a turn of a loop, in lockstep.
    Loop,
    Meet,
    /// The operand is the lane to read.
    Shuffle,
    Ballot,
    Match,
    Add,
    Min,
    Max,
    AllBits,
    AnyBits,
    OddBits,
    /// The rest are only for a relay.
    PlainBarrier,
    Ended,
    /// The value is the text, and the operand its length.
    Print,
    /// The value is an [`Assertion`].
    FailedAssertion,
}

/// Which lanes take part in a warp operation.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(dead_code, reason = "modules make them")]
pub enum Participants {
    /// Those that get there together.
    #[default]
    Converged,
    /// Those in its mask that have not ended.
    Named,
    /// All that can get there.
    Available,
}

/// A thread's call on the device, which leaves its answer in `lanes` and `value`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Call {
    pub kind: Kind,
    pub participants: Participants,
    pub lanes: u64,
    pub value: u64,
    pub operand: u64,
    /// The innermost frame on the thread's stack, or 0.
    pub frame: usize,
    pub thread: [u32; 3],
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
    Call(*mut Call),
}

#[repr(C)]
pub struct Hooks {
    barrier: extern "C" fn(&Fiber, u32, u32, u32),
    print: extern "C" fn(&Fiber, *const u8, usize),
    assertion_failed: extern "C" fn(&Fiber, *const Assertion),
    nanoseconds: extern "C" fn() -> i64,
    call: unsafe extern "C" fn(&Fiber, *mut Call),
}

pub static HOOKS: Hooks = Hooks { barrier, print, assertion_failed, nanoseconds, call };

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

/// # Safety
/// The call is the thread's own, and it is being checked.
unsafe extern "C" fn call(fiber: &Fiber, call: *mut Call) {
    // SAFETY: the caller's promise.
    unsafe { (*call).digest_polled_memory() };
    fiber.suspend(Request::Call(call));
}

impl Call {
    /// Puts a digest of the memory that a pause names in place of its address.
    ///
    /// # Safety
    /// A fault is taken for the kernel's, which is about to use those bytes.
    pub unsafe fn digest_polled_memory(&mut self) {
        if matches!(self.kind, Kind::Pause | Kind::Step) && self.value != 0 {
            // SAFETY: the caller's promise.
            self.value = unsafe { digest(self.value as usize, self.operand as usize) };
        }
    }
}

/// Changes with the address, and with what is there.
///
/// # Safety
/// The bytes can be read.
unsafe fn digest(address: usize, size: usize) -> u64 {
    let start = std::ptr::with_exposed_provenance::<u8>(address);
    // SAFETY: the caller's promise.
    let bytes = (0..size).map(|offset| unsafe { start.add(offset).read_volatile() });
    bytes.fold(address as u64, |digest, byte| digest.rotate_left(11) ^ u64::from(byte)) | 1 << 63
}
