//! Holds a GPU's context, peer access and printf buffer, which a case's logical devices may share.

use std::collections::HashMap;
use std::ffi::c_int;
use std::sync::{Mutex, MutexGuard, OnceLock};

use super::api::{Api, Context, Status};
use super::output::PrintfBuffer;
use crate::device::DeviceFacts;
use crate::os::lock;

/// One GPU. Like the runtime's own state, it lasts as long as the process.
pub struct Physical {
    api: &'static Api,
    pub ordinal: c_int,
    pub facts: DeviceFacts,
    /// Made on first use, since a CUDA context costs a tenth of a second and much memory.
    context: OnceLock<Context>,
    /// For each other GPU, by ordinal, how many links (holders of peer access to it) there are.
    links: Mutex<HashMap<c_int, usize>>,
    printf: Mutex<PrintfBuffer>,
}

impl Physical {
    pub fn new(api: &'static Api, ordinal: c_int, facts: DeviceFacts, printf_bytes: usize) -> Self {
        let printf = Mutex::new(PrintfBuffer::new(printf_bytes));
        Self { api, ordinal, facts, context: OnceLock::new(), links: Mutex::default(), printf }
    }

    pub fn context(&self) -> Status<Context> {
        if let Some(&context) = self.context.get() {
            return Ok(context);
        }
        // Threads that race here get the same context.
        let context = self.api.context(self.ordinal)?;
        Ok(*self.context.get_or_init(|| context))
    }

    /// Makes this GPU current, and returns the runtime. No call can then act on the wrong device.
    pub fn enter(&self) -> Status<&'static Api> {
        self.api.make_current(self.context()?)?;
        Ok(self.api)
    }

    /// As [`Physical::enter`], but it also returns a runtime that has shut down, since a spec may
    /// test what calls do then.
    pub fn enter_at_exit(&self) -> Status<&'static Api> {
        match self.enter() {
            Err(failure) if failure.is_after_shutdown() => Ok(self.api),
            entered => entered,
        }
    }

    pub fn printf(&self) -> MutexGuard<'_, PrintfBuffer> {
        lock(&self.printf)
    }

    pub fn add_link(&self, peer: &Self) -> Status {
        let mut links = lock(&self.links);
        let count = links.entry(peer.ordinal).or_default();
        if *count == 0 && peer.ordinal != self.ordinal {
            let peer = peer.context()?;
            self.enter()?.enable_peer(peer)?;
        }
        *count += 1;
        Ok(())
    }

    /// Undoes one [`Physical::add_link`].
    pub fn remove_link(&self, peer: &Self) -> Status {
        let mut links = lock(&self.links);
        let count = links.entry(peer.ordinal).or_default();
        *count -= 1;
        if *count == 0 && peer.ordinal != self.ordinal {
            let peer = peer.context()?;
            self.enter()?.disable_peer(peer)?;
        }
        Ok(())
    }
}
