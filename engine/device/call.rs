//! The spec's `call` step: a call of a runtime function whose signature only the spec knows.

use super::Error;

/// One argument. The variant says which kind of register it is passed in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallArgument {
    /// An integer, extended to 64 bits as its type would be, or a pointer or handle.
    Word(u64),
    F32(f32),
    F64(f64),
}

/// A call that is ready to be made, from any thread, and even after its device is dropped.
pub struct Call(Box<dyn FnOnce() -> Result<(), Error> + Send>);

impl Call {
    pub const MAX_ARGUMENTS: usize = 16;

    /// Wraps `body`, which makes the call and may assume the safety condition of [`Call::make`].
    pub(super) fn new(body: impl FnOnce() -> Result<(), Error> + Send + 'static) -> Self {
        Self(Box::new(body))
    }

    /// Makes the device current, and calls the function.
    ///
    /// # Safety
    /// The arguments must match the function's signature. Nothing can check the spec's claim that
    /// they do, so only a worker (a child process, whose crash is survived) calls this.
    pub unsafe fn make(self) -> Result<(), Error> {
        self.0()
    }
}
