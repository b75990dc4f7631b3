//! Waits for other processes, in ways that a busy machine cannot break.

use std::time::Duration;

/// Panics only after so long that it was never going to happen.
#[track_caller]
pub fn wait_until(is_so: impl Fn() -> bool) {
    let mut tries = (0..6000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
    assert!(tries.any(|_| is_so()));
}

pub fn is_gone(process: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{process}/stat")).map_or(true, |s| s.contains(") Z "))
}
