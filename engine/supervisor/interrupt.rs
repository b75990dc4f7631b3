//! Notes Ctrl-C and the other signals that ask a run to stop. Every wait in a run polls this flag.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::process::{WorkerStop, wait_until};

/// Whether the user has asked the run to stop.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn on_signals() -> io::Result<Self> {
        let interrupt = Self::default();
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // A signal that `nohup` or a shell's background job ignores must stay ignored.
            if signal == SIGTERM || !is_ignored(signal) {
                signal_hook::flag::register(signal, Arc::clone(&interrupt.0))?;
            }
        }
        Ok(interrupt)
    }

    /// Waits up to `limit` for an interrupt, and says whether one came.
    pub fn comes_within(&self, limit: Duration) -> bool {
        wait_until(limit, self, || false) == Err(WorkerStop::Interrupted)
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
