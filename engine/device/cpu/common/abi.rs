//! The types that the device and a compiled module share. Each `repr` type mirrors the one of that
//! name in `hipscen/abi.h`, unless it says otherwise. Built suites rely on their layouts.
//!
//! A hook is a function that the module calls. It only suspends its fiber with a [`Request`], and
//! the host thread does the work on its own stack, so a kernel cannot overflow with a lock held.

use std::cell::Cell;
use std::ffi::c_char;
use std::sync::LazyLock;
use std::time::Instant;

/// The rate of `clock64()`, which counts nanoseconds.
pub const CLOCK_KILOHERTZ: u32 = 1_000_000;

/// The running fiber, which a module passes back to each hook. It is opaque to the module.
pub type Fiber = corosensei::Yielder<(), Request>;

/// A kernel's entry point. It runs a block's threads in order, and returns after the last thread,
/// or as soon as a thread that had to wait has ended, since other fibers then run the rest.
pub type Entry = unsafe extern "C" fn(*const Work, *const Fiber);

/// What an [`Entry`] is to run: the threads of one block, from `first_thread` on.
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
    /// With [`Threading::Chain`], where the scheduler is suspended. Otherwise null.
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
    /// An [`Entry`] runs one thread, and each [`Call`] says which frame it was made from.
    Fibers,
    /// An [`Entry`] loops over threads until one waits.
    Loop,
    /// As `Loop`, but a thread that waits switches straight to the next, and calls no hook.
    Chain(Switch),
}

/// Suspends the caller into the first state and resumes the second. Returns the state of the fiber
/// that later switches back to the caller.
pub type Switch = unsafe extern "C" fn(*const FiberState, *const FiberState) -> *const FiberState;

/// A suspended thread under [`Threading::Chain`]. It is `Fiber` in `hipscen/fiber_chain.h`, and its
/// last five fields are those of a [`Call`]. They are cells because the module writes them.
#[repr(C, align(64))]
#[derive(Clone, Default)]
pub struct FiberState {
    /// The stack pointer, the frame pointer, and the address at which the thread resumes.
    pub registers: Cell<[usize; 3]>,
    pub next: Cell<*const FiberState>,
    pub kind: Cell<Kind>,
    pub participants: Cell<Participants>,
    pub lanes: Cell<u64>,
    pub value: Cell<u64>,
    pub operand: Cell<u64>,
}

/// What a thread asks of the device. "The value" and "the operand" are fields of its [`Call`].
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(dead_code, reason = "modules make them")]
pub enum Kind {
    /// The thread has started. The value is the frame that the kernel is called from.
    #[default]
    Begin,
    Allocate,
    Release,
    /// The thread called a sleep function, so its host thread may as well yield.
    Sleep,
    /// A barrier at which the value is a vote. The answer is how many threads voted true.
    Barrier,
    GridSync,
    /// Lets other threads run. The value is 0, or an address that the thread is about to poll and
    /// the operand its size. The scheduler sees a digest of that memory in place of the address.
    Pause,
    /// As `Pause`, for warps in lockstep: the lane also waits for lanes that are behind it.
    Step,
    /// The end of a loop's iteration, for warps in lockstep.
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
    /// A barrier with no vote. This and the later kinds are used only under [`Threading::Chain`].
    PlainBarrier,
    Ended,
    /// The value is the text, and the operand its length.
    Print,
    /// The value is an [`Assertion`].
    FailedAssertion,
}

/// Which lanes take part in a warp operation. It is `Company` in C++.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(dead_code, reason = "modules make them")]
pub enum Participants {
    /// The lanes that reach the operation together.
    #[default]
    Converged,
    /// The lanes in the operation's mask that have not ended.
    Named,
    /// The lanes in the mask that can reach the operation. It does not wait for the others.
    Available,
}

/// A thread's request to the device. The device leaves its answer in `lanes` and `value`.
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
    /// The text of one `printf`, or null if it could not be formatted.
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
/// `call` is on the running fiber's stack, and [`Call::digest_polled_memory`] may be called.
unsafe extern "C" fn call(fiber: &Fiber, call: *mut Call) {
    // SAFETY: nothing else uses the call until the fiber suspends, and fibers run inside `watch`.
    unsafe { (*call).digest_polled_memory() };
    fiber.suspend(Request::Call(call));
}

impl Call {
    /// If the thread is about to poll memory, replaces the address with a digest of that memory.
    ///
    /// # Safety
    /// The caller is inside `signals::watch`, and holds no lock. The address is the kernel's and
    /// may be wild: reading it then faults, which is reported as the kernel's and never returns.
    pub unsafe fn digest_polled_memory(&mut self) {
        if matches!(self.kind, Kind::Pause | Kind::Step) && self.value != 0 {
            // SAFETY: the caller has arranged for a fault to be reported as the kernel's.
            self.value = unsafe { digest(self.value as usize, self.operand as usize) };
        }
    }
}

/// A number that changes with the address and with the bytes there. It is never 0.
///
/// # Safety
/// As for [`Call::digest_polled_memory`].
unsafe fn digest(address: usize, size: usize) -> u64 {
    let start = std::ptr::with_exposed_provenance::<u8>(address);
    // SAFETY: a wild address faults as the caller expects. The reads are volatile, since other
    // threads may write the bytes, and a torn digest only delays the detection of a spin.
    let bytes = (0..size).map(|offset| unsafe { start.wrapping_add(offset).read_volatile() });
    bytes.fold(address as u64, |digest, byte| digest.rotate_left(11) ^ u64::from(byte)) | 1 << 63
}
