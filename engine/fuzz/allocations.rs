//! Measures and caps the memory that one thread holds at once.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
    static CEILING: Cell<isize> = const { Cell::new(isize::MAX) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Whether the thread may have this much more. What is refused still counts towards the peak.
fn admits(layout: Layout) -> bool {
    let held = HELD.get().saturating_add_unsigned(layout.size());
    PEAK.set(PEAK.get().max(held));
    let fits = held <= CEILING.get();
    if fits {
        HELD.set(held);
    }
    fits
}

// SAFETY: the system's allocator does all the work, null is the way to refuse, and counting
// allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        if admits(layout) { unsafe { System.alloc(layout) } } else { null_mut() }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        if admits(layout) { unsafe { System.alloc_zeroed(layout) } } else { null_mut() }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.set(HELD.get().saturating_sub_unsigned(layout.size()));
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// What `action` gives, and the most bytes that it held or asked to.
pub fn peak<T>(action: impl FnOnce() -> T) -> (T, usize) {
    let before = HELD.get();
    let outer = PEAK.replace(before);
    let result = action();
    let inner = PEAK.replace(PEAK.get().max(outer));
    (result, inner.abs_diff(before))
}

/// From now on this thread gets no more than `bytes` beyond what it holds.
pub fn cap(bytes: usize) {
    CEILING.set(HELD.get().saturating_add_unsigned(bytes));
}

#[test]
fn the_peak_outlasts_a_release() {
    assert_eq!(peak(|| [5000, 10].map(|size| vec![1_u8; size].len())).1, 5000);
}

#[test]
fn a_thread_is_refused_what_is_over_its_cap() {
    let ask = || {
        cap(5000);
        [5000, 5001].map(|size| Vec::<u8>::new().try_reserve_exact(size).is_ok())
    };
    assert_eq!(std::thread::spawn(ask).join().unwrap(), [true, false]);
}
