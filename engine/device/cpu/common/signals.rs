//! Turns a signal that a kernel raises into the device's error.
//!
//! A fault is fatal to the device, so nothing is unwound: the handler reports the fault, and its
//! thread sleeps until the process ends. The handler may have interrupted `malloc` or a lock's
//! holder, so it uses only atomics, futex calls, and libc functions that are async-signal-safe.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::{LazyLock, OnceLock};
use std::{mem, ptr};

use super::fault::Cause;
use crate::device::facts::PAGE_BYTES;

const SIGNALS: [c_int; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGABRT];

const HANDLER_STACK_BYTES: usize = 128 << 10;

/// How far from the end of a stack an access counts as its overflow.
const OVERFLOW_REACH: usize = 64 << 10;

/// The kernel that a host thread is running. The signal handler calls both methods, so neither may
/// allocate, panic, or wait for a lock.
pub trait RunningKernel {
    /// The lowest address of the fiber's stack that holds `stack_pointer`.
    fn stack_limit(&self, stack_pointer: usize) -> usize;

    fn report(&self, cause: Cause);
}

static FORMER_ACTIONS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

thread_local! {
    static RUNNING: Cell<Option<*const dyn RunningKernel>> = const { Cell::new(None) };
    static HANDLER_STACK: HandlerStack = HandlerStack::install();
}

/// Calls `run`, and reports any fault of this thread meanwhile as `kernel`'s.
pub fn watch<R>(kernel: &(dyn RunningKernel + 'static), run: impl FnOnce() -> R) -> R {
    struct Reset;
    impl Drop for Reset {
        fn drop(&mut self) {
            RUNNING.set(None);
        }
    }
    FORMER_ACTIONS.get_or_init(|| {
        // The handler reads the page size, and initialising a `LazyLock` is not signal-safe.
        LazyLock::force(&PAGE_BYTES);
        SIGNALS.map(install_handler)
    });
    HANDLER_STACK.with(|_| ());
    RUNNING.set(Some(kernel));
    let _reset = Reset;
    run()
}

fn install_handler(signal: c_int) -> libc::sigaction {
    // SAFETY: zero is an empty `sigaction`, and `handle` has the form that `SA_SIGINFO` asks for.
    unsafe {
        let [mut action, mut former]: [libc::sigaction; 2] = mem::zeroed();
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(signal, &action, &mut former);
        former
    }
}

extern "C" fn handle(signal: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    let is_from_processor = info.si_code > 0;
    let is_own_doing = is_from_processor || info.si_code == libc::SI_TKILL;
    let Some(kernel) = RUNNING.get().filter(|_| is_own_doing) else {
        return pass_on(signal, is_from_processor);
    };
    // SAFETY: `RUNNING` is this thread's own, and is set only while `watch` borrows the kernel.
    let kernel = unsafe { &*kernel };
    kernel.report(match signal {
        libc::SIGFPE => Cause::Division,
        libc::SIGILL | libc::SIGTRAP => Cause::Trap,
        libc::SIGABRT => Cause::Abort,
        _ if info.si_code == libc::SI_KERNEL => Cause::WildAccess,
        // SAFETY: the signals that are left carry an address.
        _ => match unsafe { info.si_addr() }.addr() {
            at if at.abs_diff(kernel.stack_limit(stack_pointer(context))) < OVERFLOW_REACH => {
                Cause::StackOverflow
            }
            at => Cause::BadAccess(at),
        },
    });
    sleep()
}

#[cfg(target_arch = "x86_64")]
fn stack_pointer(context: &libc::ucontext_t) -> usize {
    context.uc_mcontext.gregs[libc::REG_RSP as usize] as usize
}

/// Only fiber chains need the stack pointer, and they exist only on x86-64.
#[cfg(not(target_arch = "x86_64"))]
fn stack_pointer(_: &libc::ucontext_t) -> usize {
    0
}

/// Ends the kernel that this thread is running, as a signal would. No lock may be held.
pub fn stop(cause: Cause) -> ! {
    // SAFETY: `RUNNING` is this thread's own, and is set only while `watch` borrows the kernel.
    RUNNING.get().inspect(|&kernel| unsafe { &*kernel }.report(cause));
    sleep()
}

fn sleep() -> ! {
    loop {
        // SAFETY: `pause` takes no arguments, and is async-signal-safe.
        unsafe { libc::pause() };
    }
}

/// Passes a signal that no kernel raised to the handler that was installed before ours.
fn pass_on(signal: c_int, is_from_processor: bool) {
    let former = FORMER_ACTIONS.get().zip(SIGNALS.iter().position(|&known| known == signal));
    // SAFETY: the action came from `sigaction`, and all three calls are async-signal-safe.
    unsafe {
        match former {
            Some((actions, index)) => _ = libc::sigaction(signal, &actions[index], ptr::null_mut()),
            None => _ = libc::signal(signal, libc::SIG_DFL),
        }
        // A faulting instruction runs again and raises its signal anew. A breakpoint does not.
        if !is_from_processor || signal == libc::SIGTRAP {
            libc::raise(signal);
        }
    }
}

/// The stack on which the handler runs, since the kernel's own stack may have overflowed.
struct HandlerStack {
    _bytes: Box<[mem::MaybeUninit<u8>]>,
}

impl HandlerStack {
    fn install() -> Self {
        let mut bytes = Box::new_uninit_slice(HANDLER_STACK_BYTES);
        let stack =
            libc::stack_t { ss_sp: bytes.as_mut_ptr().cast(), ss_flags: 0, ss_size: bytes.len() };
        // SAFETY: the box keeps the bytes at this address until `drop` has disabled the stack.
        unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
        Self { _bytes: bytes }
    }
}

impl Drop for HandlerStack {
    fn drop(&mut self) {
        let none = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
        // SAFETY: disabling the stack passes no memory, and no handler is running on it.
        unsafe { libc::sigaltstack(&none, ptr::null_mut()) };
    }
}
