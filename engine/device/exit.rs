//! Work that waits for the process's teardown.

use std::sync::{Mutex, MutexGuard, Once, PoisonError};

type Action = Box<dyn FnOnce() + Send>;

static ACTIONS: Mutex<Vec<Action>> = Mutex::new(Vec::new());

/// Fixes when the actions run: after each exit handler that is registered later than this call,
/// and before each that was registered earlier.
pub fn take_place_in_line() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        // SAFETY: the handler is a function of this program, which stays mapped.
        let status = unsafe { libc::atexit(run) };
        assert_eq!(status, 0, "the C library has no room for an exit handler");
    });
}

pub fn defer(action: Action) {
    take_place_in_line();
    actions().push(action);
}

extern "C" fn run() {
    let deferred = std::mem::take(&mut *actions());
    deferred.into_iter().for_each(|action| action());
}

fn actions() -> MutexGuard<'static, Vec<Action>> {
    ACTIONS.lock().unwrap_or_else(PoisonError::into_inner)
}
