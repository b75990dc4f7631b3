//! The hooks that a sanitized module calls. `Checks` mirrors the struct in `hipscen/sanitizer.h`.
//!
//! Hooks run on the kernel's own stack, before the access that they announce.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::Arc;

use super::super::frames::{Call, Link};
use super::super::stamp::Kind;
use super::access::Mode;
use super::bounds::BadIndex;
use super::{Access, Checker};

/// For a struct's copy, g++ calls a write hook and then a read hook, less than this far apart.
const COPY_CODE_BYTES: usize = 64;

thread_local! {
    /// Null unless this host thread is running a checked kernel.
    static CHECKER: Cell<*mut Checker> = const { Cell::new(ptr::null_mut()) };
}

#[repr(C)]
pub struct Checks {
    enter: extern "C" fn(&Link),
    access: extern "C" fn(&Link, Mode, usize, usize),
    copy: extern "C" fn(&Link, usize, usize, usize),
    fence: extern "C" fn(&Link, bool),
    misaligned: extern "C" fn(&Link, usize, usize),
    bad_index: unsafe extern "C" fn(&Link, i64, *const c_char, u32),
}

pub static CHECKS: Checks = Checks { enter, access, copy, fence, misaligned, bad_index };

impl Checker {
    /// Calls `resume`, which runs the current thread on `stack`, and checks what the thread does.
    #[inline]
    pub fn watch<R>(&mut self, stack: std::ops::Range<usize>, resume: impl FnOnce() -> R) -> R {
        self.map.stack = stack;
        CHECKER.set(self);
        let result = resume();
        CHECKER.set(ptr::null_mut());
        self.finish_access();
        result
    }
}

#[inline(always)]
fn with_checker(link: &Link, check: impl FnOnce(&mut Checker, Call)) {
    // SAFETY: the pointer is this host thread's own, and is set only while `watch` has the
    // checker's unique borrow and is not using it. Hooks call no kernel code, so they never nest.
    let Some(checker) = (unsafe { CHECKER.get().as_mut() }) else { return };
    // SAFETY: the checker never changes or drops its `Arc`, and outlives this call.
    let program = unsafe { &*Arc::as_ptr(&checker.program) };
    if let Some(call) = Call::of(link, program) {
        check(checker, call);
    }
}

extern "C" fn enter(link: &Link) {
    with_checker(link, |checker, call| {
        checker.finish_access();
        checker.enter_function(call);
    });
}

extern "C" fn access(link: &Link, mode: Mode, address: usize, len: usize) {
    with_checker(link, |checker, call| {
        let (kind, bytes) = (mode.kind(), address..address.saturating_add(len));
        let is_copy_read = kind == Kind::Read && call.code.is_generated;
        // If this read is the second half of a struct's copy, the announced write is not yet made.
        let unmade = checker.pending.write.take().filter(|(hook, to)| {
            kind == Kind::Read
                && to.len() == len
                && call.return_address().wrapping_sub(*hook) < COPY_CODE_BYTES
        });
        if unmade.is_none() {
            checker.finish_access();
        }
        if kind.is_atomic() && !address.is_multiple_of(len) {
            checker.misaligned(call, address, len);
        }
        match unmade {
            Some((_, to)) if is_copy_read => {
                return checker.finish_copy(call, to.start, bytes);
            }
            _ if is_copy_read => checker.access(call, Mode(mode.0 | Mode::COPIED), bytes.clone()),
            _ => checker.access(call, mode, bytes.clone()),
        }
        if kind == Kind::Write {
            checker.pending.write = Some((call.return_address(), bytes));
        }
    });
}

extern "C" fn copy(link: &Link, to: usize, from: usize, len: usize) {
    with_checker(link, |checker, call| {
        checker.finish_access();
        checker.copy(call, to, from..from.saturating_add(len));
    });
}

extern "C" fn fence(link: &Link, is_wide: bool) {
    with_checker(link, |checker, _| {
        checker.finish_access();
        checker.clocks.fence(is_wide);
    });
}

extern "C" fn misaligned(link: &Link, address: usize, alignment: usize) {
    with_checker(link, |checker, call| checker.misaligned(call, address, alignment));
}

/// # Safety
/// `array_type` is a C string, such as `'int [4][8]'`.
unsafe extern "C" fn bad_index(link: &Link, index: i64, array_type: *const c_char, column: u32) {
    // SAFETY: the caller passes a C string, which is a constant of the loaded module.
    let array_type = unsafe { CStr::from_ptr(array_type) }.to_string_lossy();
    let extent = array_type.split(['[', ']']).nth(1).and_then(|extent| extent.parse().ok());
    with_checker(link, |checker, call| {
        let Some((_, site)) = call.users() else { return };
        let bad = BadIndex { index, extent, column: column as usize };
        checker.bad_index(Access { call, site, noun: "index" }, &bad);
    });
}
