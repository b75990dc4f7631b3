//! Allocates and frees a case's buffers, keeps their guards, and copies bytes in and out.
//!
//! An allocation holds the buffer's elements between two guards: known bytes that show an overrun.

use std::alloc::{self, Layout};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::staging::Staging;
use super::{Devices, device_failure};
use crate::check::{GUARD_BYTES, Guard, Side};
use crate::device::{Address, Device, Error, ErrorKind, MemoryKind, Place, StreamKind, Transfer};
use crate::diagnostic::Diagnostic;
use crate::scenario::{Buffer, BufferId, Region, Scenario, owner};
use crate::spec::Memory;

const HOST_ALIGNMENT: usize = 256;

#[derive(Default)]
struct Allocation {
    /// The allocation's address. It is kept after a `free`, for a step that must fail by using it.
    base: AtomicU64,
    exists: AtomicBool,
}

pub struct Buffers<'a, D: Device> {
    pub scenario: &'a Scenario,
    devices: &'a Devices<D>,
    allocations: Vec<Allocation>,
    pub staging: Staging,
}

fn guard_bytes(buffer: &Buffer) -> usize {
    if buffer.guarded { GUARD_BYTES } else { 0 }
}

fn allocated_bytes(buffer: &Buffer) -> usize {
    (buffer.bytes() + 2 * guard_bytes(buffer)).max(1)
}

fn out_of_host_memory() -> Error {
    Error::new(ErrorKind::OutOfMemory, "the host is out of memory")
}

fn host_layout(buffer: &Buffer) -> Result<Layout, Error> {
    Layout::from_size_align(allocated_bytes(buffer), HOST_ALIGNMENT)
        .map_err(|_| out_of_host_memory())
}

/// The kind of memory to ask the runtime for, or `None` for ordinary host memory.
fn runtime_kind(buffer: &Buffer) -> Option<MemoryKind> {
    match buffer.memory {
        Memory::Device => Some(MemoryKind::Device),
        Memory::Pinned => Some(MemoryKind::Pinned { coherent: buffer.coherent }),
        Memory::Managed => Some(MemoryKind::Managed),
        Memory::Host => None,
    }
}

impl<'a, D: Device> Buffers<'a, D> {
    pub fn new(scenario: &'a Scenario, devices: &'a Devices<D>) -> Self {
        let allocations = scenario.buffers.iter().map(|_| Allocation::default()).collect();
        Self { scenario, devices, allocations, staging: Staging::default() }
    }

    pub fn get(&self, id: BufferId) -> (&'a Buffer, &'a D) {
        let buffer = &self.scenario.buffers[id];
        (buffer, &self.devices[&buffer.device])
    }

    pub fn exists(&self, id: BufferId) -> bool {
        self.allocations[owner(&self.scenario.buffers, id)].exists.load(SeqCst)
    }

    /// The address of the buffer's first element.
    pub fn start_of(&self, id: BufferId) -> Address {
        self.place(id, guard_bytes(&self.scenario.buffers[id])).1
    }

    /// The kind of memory and the address of the byte at `offset` in the allocation.
    fn place(&self, id: BufferId, offset: usize) -> (Place, Address) {
        let buffer = &self.scenario.buffers[id];
        let place = match buffer.memory {
            Memory::Device => Place::Device(self.scenario.ordinals[buffer.device]),
            Memory::Managed => Place::Managed,
            Memory::Host | Memory::Pinned => Place::Host,
        };
        (place, self.allocations[id].base.load(SeqCst).wrapping_add(offset as u64))
    }

    /// Where the region starts, and its size in bytes.
    pub fn locate(&self, region: &Region) -> ((Place, Address), usize) {
        let buffer = &self.scenario.buffers[region.buffer];
        let size = buffer.stride();
        let start = self.place(region.buffer, guard_bytes(buffer) + region.range.start * size);
        (start, region.range.len() * size)
    }

    pub fn address_of(&self, region: &Region) -> Address {
        self.locate(region).0.1
    }

    pub fn allocate(&self, id: BufferId) -> Result<(), Error> {
        let (buffer, device) = self.get(id);
        let base = match runtime_kind(buffer) {
            Some(kind) => device.allocate(kind, allocated_bytes(buffer))?,
            // SAFETY: the layout's size is never zero, and a null result is handled.
            None => match unsafe { alloc::alloc_zeroed(host_layout(buffer)?) } as Address {
                0 => return Err(out_of_host_memory()),
                base => base,
            },
        };
        self.set_base(id, base);
        Ok(())
    }

    pub fn free(&self, id: BufferId) -> Result<(), Error> {
        let ((buffer, device), (_, base)) = (self.get(id), self.place(id, 0));
        let existed = self.allocations[id].exists.swap(false, SeqCst);
        match runtime_kind(buffer) {
            // SAFETY: the host only copies to and from buffers, and holds no reference into one.
            // A second `free`, in a step that must fail, is the runtime's to refuse.
            Some(kind) => unsafe { device.free(kind, base) }?,
            // SAFETY: `allocate` made it with this layout, `existed` rules out a second free, and
            // the planner makes a `free` wait for the steps that use the buffer.
            None if existed => unsafe { alloc::dealloc(base as *mut u8, host_layout(buffer)?) },
            None => {}
        }
        Ok(())
    }

    /// Records where a buffer is: in its allocation, or at a module's variable for a `symbol`.
    pub fn set_base(&self, id: BufferId, address: Address) {
        self.allocations[id].base.store(address, SeqCst);
        self.allocations[id].exists.store(true, SeqCst);
    }

    pub fn write_guards(&self, id: BufferId) -> Result<(), Error> {
        self.guards(id).try_for_each(|(offset, guard)| self.write_at(id, offset, &guard.bytes))
    }

    /// The buffer's guards, each with its offset in the allocation.
    fn guards(&self, id: BufferId) -> impl Iterator<Item = (usize, Guard)> {
        let buffer = &self.scenario.buffers[id];
        let sides = [(0, Side::Before), (GUARD_BYTES + buffer.bytes(), Side::After)];
        let sides = sides.into_iter().filter(|_| buffer.guarded);
        sides.map(move |(at, side)| (at, Guard::new(id, buffer.element, side, buffer.filler)))
    }

    pub fn check_guards(&self, id: BufferId) -> Vec<Diagnostic> {
        let buffer = &self.scenario.buffers[id];
        let overruns = self.guards(id).filter_map(|(offset, guard)| {
            let mut found = [0; GUARD_BYTES];
            match self.read_at(id, offset, &mut found) {
                Ok(()) => guard.check(buffer, &found),
                Err(error) => Some(self.failure(id, "reading", &error)),
            }
        });
        overruns.collect()
    }

    /// Reports a device's error in `doing` something to a buffer, such as "reading".
    pub fn failure(&self, id: BufferId, doing: &str, error: &Error) -> Diagnostic {
        let Buffer { label, span, .. } = &self.scenario.buffers[id];
        device_failure(error, &format!("{doing} `{label}`"), Some(span))
    }

    /// Writes at `offset` bytes from the buffer's first element. [`Self::download`] counts alike.
    pub fn upload(&self, id: BufferId, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        self.write_at(id, guard_bytes(&self.scenario.buffers[id]) + offset, bytes)
    }

    pub fn download(&self, id: BufferId, offset: usize, out: &mut [u8]) -> Result<(), Error> {
        self.read_at(id, guard_bytes(&self.scenario.buffers[id]) + offset, out)
    }

    fn write_at(&self, id: BufferId, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        let (from, to) = ((Place::Host, bytes.as_ptr() as Address), self.place(id, offset));
        // SAFETY: `bytes` is borrowed until the copy is complete. Callers name only guards and
        // elements of a buffer that exists, so the other side is within its allocation.
        unsafe { transfer_now(self.get(id).1, &Transfer { from, to, bytes: bytes.len() }) }
    }

    fn read_at(&self, id: BufferId, offset: usize, out: &mut [u8]) -> Result<(), Error> {
        let (from, to) = (self.place(id, offset), (Place::Host, out.as_mut_ptr() as Address));
        // SAFETY: as in `write_at`, and `out` is borrowed mutably, so it may be written.
        unsafe { transfer_now(self.get(id).1, &Transfer { from, to, bytes: out.len() }) }
    }

    /// Frees each allocation that is left. A field or a module's variable has none of its own.
    pub fn free_all(&self) -> Result<(), Error> {
        for (id, buffer) in self.scenario.buffers.iter().enumerate() {
            if self.exists(id) && buffer.parent().is_none() && buffer.symbol.is_none() {
                self.free(id)?;
            }
        }
        self.devices.values().take(1).try_for_each(|device| self.staging.free_all(device))
    }
}

/// Copies, and returns when the bytes have arrived.
///
/// # Safety
/// Each side that is on the host is allocated for `transfer.bytes`.
pub unsafe fn transfer_now(device: &impl Device, transfer: &Transfer) -> Result<(), Error> {
    match *transfer {
        Transfer { bytes: 0, .. } => Ok(()),
        Transfer { from: (Place::Host, from), to: (Place::Host, to), bytes } => {
            // SAFETY: the caller vouches for both sides, and `ptr::copy` lets them overlap.
            unsafe { std::ptr::copy(from as *const u8, to as *mut u8, bytes) };
            device.mark_written(to, bytes);
            Ok(())
        }
        _ => {
            // SAFETY: the caller vouches for the host's side until the wait below returns.
            unsafe { device.copy(transfer, None) }?;
            wait_for_null_stream(device)
        }
    }
}

/// Waits for a synchronous copy or fill, whose call may return before its last bytes have arrived.
pub fn wait_for_null_stream(device: &impl Device) -> Result<(), Error> {
    device.synchronize_stream(&device.stream(StreamKind::Null)?)
}
