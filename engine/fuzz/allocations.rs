//! Measures the memory that one thread holds at once.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(layout: Layout) {
    HELD.set(HELD.get().saturating_add_unsigned(layout.size()));
    PEAK.set(PEAK.get().max(HELD.get()));
}

// SAFETY: the system's allocator does all the work, and counting neither allocates nor panics.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout);
        // SAFETY: the caller has made the promises that the system's allocator needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout);
        // SAFETY: the caller has made the promises that the system's allocator needs.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.set(HELD.get().saturating_sub_unsigned(layout.size()));
        // SAFETY: the caller has made the promises that the system's allocator needs.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The result of `action`, and the most bytes that it held at once.
pub fn peak<T>(action: impl FnOnce() -> T) -> (T, usize) {
    let before = HELD.get();
    let outer = PEAK.replace(before);
    let result = action();
    let inner = PEAK.replace(PEAK.get().max(outer));
    (result, inner.abs_diff(before))
}

#[test]
fn the_peak_outlasts_a_release() {
    assert_eq!(peak(|| [5000, 10].map(|size| vec![1_u8; size].len())).1, 5000);
}
