//! Actions that run while the process exits, for specs that test a runtime's teardown.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::os::lock;

type Action = Box<dyn FnOnce() + Send>;

static ACTIONS: Mutex<Vec<Action>> = Mutex::new(Vec::new());
static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
static HAS_BEGUN: AtomicBool = AtomicBool::new(false);

/// Registers the exit handler that runs the actions. Handlers run in reverse, so the actions follow
/// each handler that is registered after the last call of this, and precede the others.
pub fn register_handler() {
    // SAFETY: `run` is part of this program, so it is still mapped at exit. It cannot unwind.
    let status = unsafe { libc::atexit(run) };
    assert_eq!(status, 0, "the C library has no room for an exit handler");
    IS_REGISTERED.store(true, Ordering::Relaxed);
}

pub fn defer(action: Action) {
    if !IS_REGISTERED.load(Ordering::Relaxed) {
        register_handler();
    }
    lock(&ACTIONS).push(action);
}

pub fn has_begun() -> bool {
    HAS_BEGUN.load(Ordering::Relaxed)
}

extern "C" fn run() {
    HAS_BEGUN.store(true, Ordering::Relaxed);
    let deferred = std::mem::take(&mut *lock(&ACTIONS));
    deferred.into_iter().for_each(|action| action());
}
