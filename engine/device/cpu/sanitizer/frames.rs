//! Walks a kernel thread's call stack by its frame pointers.

use super::program::{Code, Program};
use super::stamp::SiteId;

/// What a function's frame pointer points at, on x86-64 and on AArch64.
#[repr(C)]
pub struct Link {
    caller: *const Link,
    return_address: usize,
}

/// A call that is in progress in the module.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// The callee's link, whose return address is in the caller.
    link: &'a Link,
    pub code: Code,
    pub program: &'a Program,
}

impl<'a> Call<'a> {
    /// The call of the function that has `link`. `None` unless the caller is in the module.
    #[inline]
    pub fn of(link: &'a Link, program: &'a Program) -> Option<Self> {
        Some(Self { link, code: program.caller(link.return_address)?, program })
    }

    pub fn return_address(self) -> usize {
        self.link.return_address
    }

    /// The caller's frame pointer.
    pub fn frame(self) -> usize {
        self.link.caller.addr()
    }

    /// Where the caller's frame ends, and the callee's begins.
    pub fn frame_bottom(self) -> usize {
        std::ptr::from_ref(self.link).addr() + size_of::<Link>()
    }

    /// This call and those around it, from the inside out.
    #[inline]
    pub fn outwards(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |call| {
            // SAFETY: the caller is in the module, so it keeps a frame pointer, and its frame is
            // live during the call. The sanitizer stops a kernel before it can overwrite a link.
            Self::of(unsafe { &*call.link.caller }, call.program)
        })
    }

    /// The innermost call in the user's source, with its location. `None` outside the kernel.
    #[inline]
    pub fn users(self) -> Option<(Self, SiteId)> {
        match self.code.site {
            Some(site) => Some((self, site)),
            None => self.outwards().find_map(|call| Some((call, call.code.site?))),
        }
    }
}
