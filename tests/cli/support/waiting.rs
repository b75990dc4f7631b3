//! Waits for processes and timeouts, in ways that a busy machine cannot break.

use std::time::{Duration, Instant};

use super::Outcome;

/// How long a test waits for an event before it concludes that the event will never come.
pub const PATIENCE: Duration = Duration::from_secs(500);

#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < PATIENCE, "it did not happen in {PATIENCE:?}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Whether the process with this id has ended. A zombie has.
pub fn is_gone(process: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{process}/stat")).map_or(true, |s| s.contains(") Z "))
}

/// Runs a case that hangs on purpose, with a time limit that is just long enough to reach the hang.
///
/// `run` is given the limit, such as `2s`. On a busy machine that may expire too early, so a run
/// that used up its limit and has not `reached_hang` is made again with three times as long.
pub fn time_out_at(
    first_limit_seconds: u64,
    reached_hang: impl Fn(&Outcome) -> bool,
    mut run: impl FnMut(&str) -> Outcome,
) -> Outcome {
    let mut limit = Duration::from_secs(first_limit_seconds);
    loop {
        let began = Instant::now();
        let outcome = run(&format!("{}s", limit.as_secs()));
        if reached_hang(&outcome) || began.elapsed() < limit || 3 * limit > PATIENCE {
            return outcome;
        }
        limit *= 3;
    }
}
