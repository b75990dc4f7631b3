//! The `Device` trait for liboffload's host device.
//!
//! No plugin drives that device: the blocking `olMemcpy` works, but a call to allocate, fill or
//! make a queue crashes the process. So its memory is this process's own, every write is an
//! `olMemcpy`, and queued work is done as it is submitted, which leaves nothing to wait for.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use memmap2::MmapMut;

use super::api::{Api, DeviceHandle};
use super::library::Runtime;
use super::{allocation_type, filled_bytes, refuse_per_thread};
use crate::device::{Address, Device, Error, ErrorKind, Launch, MemoryKind, StreamKind, Transfer};
use crate::module::{Image, Kernel};
use crate::os::lock;

#[derive(Clone)]
pub struct Host {
    api: &'static Api,
    handle: DeviceHandle,
    capacity: u64,
    allocations: Arc<Mutex<HashMap<Address, MmapMut>>>,
}

impl Host {
    pub(super) fn new(runtime: &Runtime, capacity: u64) -> Self {
        Self { api: runtime.api, handle: runtime.host, capacity, allocations: Arc::default() }
    }

    /// # Safety
    /// Both ranges are allocated, and they do not overlap.
    unsafe fn write(&self, to: Address, from: Address, bytes: usize) -> Result<(), Error> {
        let (to, from) = ((self.handle, to), (self.handle, from));
        // SAFETY: the caller vouches for the memory, and the copy has ended on return.
        unsafe { self.api.copy(std::ptr::null_mut(), to, from, bytes) }
    }
}

impl Device for Host {
    type Stream = ();
    type Event = ();
    type Module = Infallible;
    type Function = Infallible;
    type PeerLink = ();
    type Graph = Infallible;

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Address, Error> {
        allocation_type(kind)?;
        let fits = bytes as u64 <= self.capacity;
        let Some(mut memory) = fits.then(|| MmapMut::map_anon(bytes.max(1)).ok()).flatten() else {
            let message = format!("the host has no room for {bytes} bytes");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        };
        let address = memory.as_mut_ptr().expose_provenance() as Address;
        lock(&self.allocations).insert(address, memory);
        Ok(address)
    }

    unsafe fn free(&self, _: MemoryKind, address: Address) -> Result<(), Error> {
        let memory = lock(&self.allocations).remove(&address);
        memory.map(drop).ok_or_else(|| Error::invalid(format!("{address:#x} is not allocated")))
    }

    /// A link needs nothing, since all logical devices share the host's memory.
    fn link(&self, _: &Self) -> Result<(), Error> {
        Ok(())
    }

    fn load(&self, _: &Image) -> Result<Infallible, Error> {
        Err(Error::lacking("liboffload's host device runs no kernels"))
    }

    fn function(&self, module: &Infallible, _: &Kernel) -> Result<Infallible, Error> {
        match *module {}
    }

    fn confirm_output(&self, module: &Infallible) -> Result<(), Error> {
        match *module {}
    }

    fn stream(&self, kind: StreamKind) -> Result<(), Error> {
        refuse_per_thread(kind)
    }

    fn event(&self) -> Result<(), Error> {
        Ok(())
    }

    fn record(&self, (): &(), (): &()) -> Result<(), Error> {
        Ok(())
    }

    fn stream_wait(&self, (): &(), (): &()) -> Result<(), Error> {
        Ok(())
    }

    fn is_reached(&self, (): &()) -> Result<bool, Error> {
        Ok(true)
    }

    fn synchronize_event(&self, (): &()) -> Result<(), Error> {
        Ok(())
    }

    fn synchronize_stream(&self, (): &()) -> Result<(), Error> {
        Ok(())
    }

    fn synchronize(&self) -> Result<(), Error> {
        Ok(())
    }

    unsafe fn copy(&self, transfer: &Transfer, _: Option<&()>) -> Result<(), Error> {
        let Transfer { from: (_, from), to: (_, to), bytes } = *transfer;
        if from.abs_diff(to) < bytes as u64 {
            return Err(Error::invalid("a copy's source and target overlap"));
        }
        // SAFETY: all memory here is the host's, for which the caller vouches.
        unsafe { self.write(to, from, bytes) }
    }

    unsafe fn fill(
        &self,
        address: Address,
        pattern: &[u8],
        count: usize,
        _: Option<&()>,
    ) -> Result<(), Error> {
        const PATTERNS_IN_A_COPY: usize = 1 << 14;
        let bytes = filled_bytes(pattern, count)?;
        let run = pattern.repeat(count.clamp(1, PATTERNS_IN_A_COPY));
        let from = run.as_ptr().expose_provenance() as Address;
        (0..bytes).step_by(run.len()).try_for_each(|offset| {
            // SAFETY: the caller vouches for the target, and the source is `run`.
            unsafe { self.write(address + offset as u64, from, run.len().min(bytes - offset)) }
        })
    }

    unsafe fn launch(&self, function: &Infallible, _: &Launch, (): &()) -> Result<(), Error> {
        match *function {}
    }
}
