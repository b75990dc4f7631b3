//! Tracks which bytes of one thread's local variables are unwritten, and where its arrays end.
//!
//! The compiler does not announce every write to the stack, so a byte counts as unwritten only
//! while it also holds the value that it had when it was marked.

use std::ops::Range;

use super::frames::Call;
use super::program::Variable;

/// Repeated to fill new locals. It reads as NaN in any float, and is an unlikely `int` or `long`.
const POISON: [u8; 2] = [0xfb, 0xff];

/// How many of the latest accesses to an array's last element are kept.
const RECENT: usize = 4;

#[derive(Clone, Copy, Default)]
struct Byte {
    unwritten: Option<u8>,
    is_in_struct: bool,
    is_in_array: bool,
    ends_array: bool,
}

#[derive(Default)]
pub struct Locals {
    /// The address just above the kernel's own frame.
    top: usize,
    /// The state of each byte of the stack, downwards from `top`.
    bytes: Vec<Byte>,
    at_ends: [AtEnd; RECENT],
}

/// An instruction that accessed an array's last element. `address` is just past that array.
#[derive(Clone, Copy, Default, PartialEq)]
struct AtEnd {
    frame: usize,
    instruction: usize,
    address: usize,
}

/// # Safety
/// The byte is mapped. Other threads may be writing it, so the read is volatile.
pub unsafe fn peek(address: usize) -> u8 {
    // SAFETY: the caller promises that the byte is mapped, and no reference covers it.
    unsafe { std::ptr::with_exposed_provenance::<u8>(address).read_volatile() }
}

impl Locals {
    /// Starts again, for a thread whose kernel has just been called with this frame pointer.
    pub fn begin(&mut self, frame: usize) {
        self.top = frame;
        self.bytes.clear();
    }

    /// The states of those `addresses` that are tracked, from the highest address down.
    #[inline]
    fn at(&mut self, addresses: Range<usize>) -> &mut [Byte] {
        let index = |address: usize| self.top.saturating_sub(address).min(self.bytes.len());
        let indices = index(addresses.end)..index(addresses.start);
        &mut self.bytes[indices]
    }

    /// Notes that `frame` is the innermost, and drops the frames below it, which have returned.
    #[inline]
    pub fn enter(&mut self, frame: usize) {
        self.bytes.truncate(self.top.saturating_sub(frame));
        let returned = self.at_ends.iter_mut().filter(|end| end.frame <= frame);
        returned.for_each(|end| *end = AtEnd::default());
    }

    fn reach(&mut self, address: usize) {
        let len = self.top.saturating_sub(address).max(self.bytes.len());
        self.bytes.resize(len, Byte::default());
    }

    /// Fills a variable of the function just entered with `POISON`, and marks it as unwritten.
    ///
    /// # Safety
    /// `addresses` are the variable's, and the function has not begun to use it.
    pub unsafe fn declare(&mut self, variable: &Variable, addresses: Range<usize>) {
        self.reach(addresses.start);
        let (is_in_struct, is_in_array) = (variable.is_of_structs, !variable.extents.is_empty());
        for (address, byte) in addresses.clone().rev().zip(self.at(addresses.clone())) {
            let (poison, ends_array) =
                (POISON[address % 2], is_in_array && address + 1 == addresses.end);
            // SAFETY: the caller promises that the byte is mapped, and no reference covers it.
            unsafe { std::ptr::with_exposed_provenance_mut::<u8>(address).write(poison) };
            *byte = Byte { unwritten: Some(poison), is_in_struct, is_in_array, ends_array };
        }
    }

    #[inline]
    pub fn write(&mut self, addresses: Range<usize>) {
        self.at(addresses).iter_mut().for_each(|byte| byte.unwritten = None);
    }

    /// Marks `addresses` as unwritten while they hold the bytes about to be copied from `source`.
    ///
    /// # Safety
    /// As many bytes can be read at `source`.
    pub unsafe fn inherit(&mut self, addresses: Range<usize>, source: usize) {
        self.reach(addresses.start);
        let start = addresses.start;
        for (address, byte) in addresses.clone().rev().zip(self.at(addresses)) {
            // SAFETY: the caller promises that the byte is mapped, and no reference covers it.
            byte.unwritten = Some(unsafe { peek(source + (address - start)) });
            byte.is_in_struct = true;
        }
    }

    /// The unwritten bytes among `addresses`, which are on the thread's stack, from the top down.
    #[inline]
    pub fn unwritten(&mut self, addresses: Range<usize>) -> impl Iterator<Item = usize> {
        let known = addresses.start..addresses.end.min(self.top);
        let bytes = known.rev().zip(self.at(addresses));
        // SAFETY: these are addresses of the kernel thread's stack, all of which stays mapped.
        let is_unwritten = |address, value| value == unsafe { peek(address) };
        bytes.filter_map(move |(at, byte)| is_unwritten(at, byte.unwritten?).then_some(at))
    }

    /// Whether a read uses a value that was never written. A partly written value passes, since the
    /// rest could be padding. So does a read of over 4 bytes of a struct, which could be a copy.
    #[inline]
    pub fn is_blank(&mut self, addresses: Range<usize>) -> bool {
        let len = addresses.len();
        self.unwritten(addresses.clone()).count() == len
            && (len <= 4 || !self.at(addresses)[0].is_in_struct)
    }

    /// Records an access to an array's last element, and says whether this access is by such an
    /// instruction, one element further on and in no other array.
    #[inline]
    pub fn runs_off_array(&mut self, call: Call, addresses: Range<usize>) -> bool {
        let at =
            |address| AtEnd { frame: call.frame(), instruction: call.return_address(), address };
        let bytes = self.at(addresses.clone());
        let (is_last, is_in_array) =
            bytes.first().map_or((false, false), |byte| (byte.ends_array, byte.is_in_array));
        if is_last && !self.at_ends.contains(&at(addresses.end)) {
            self.at_ends.rotate_right(1);
            self.at_ends[0] = at(addresses.end);
        }
        !is_in_array && self.at_ends.contains(&at(addresses.start))
    }
}
