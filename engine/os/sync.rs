//! Locking that a panic on another thread does not spoil.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// For data that no update leaves half changed, so that a panic elsewhere is no reason to refuse it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
