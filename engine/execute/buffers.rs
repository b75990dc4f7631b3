//! A case's buffers: where they are, their guards, and how bytes get in and out.

use std::alloc::{self, Layout};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::staging::Staging;
use super::{Devices, failure};
use crate::check::{GUARD_BYTES, Guard, Side};
use crate::device::{Address, Device, Error, ErrorKind, MemoryKind, Place, StreamKind, Transfer};
use crate::diagnostic::Diagnostic;
use crate::scenario::{Buffer, BufferId, Region, Scenario, owner};
use crate::spec::Memory;

const HOST_ALIGNMENT: usize = 256;

#[derive(Default)]
struct Allocation {
    /// It stays after a free, for a step that must fail on it.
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
    let message = "the host is out of memory".to_owned();
    Error { kind: ErrorKind::OutOfMemory, vendor_name: None, message, tag: None }
}

fn host_layout(buffer: &Buffer) -> Result<Layout, Error> {
    Layout::from_size_align(allocated_bytes(buffer), HOST_ALIGNMENT)
        .map_err(|_| out_of_host_memory())
}

/// `None` for memory that is not the runtime's.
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

    /// The address of its first element.
    pub fn start_of(&self, id: BufferId) -> Address {
        self.place(id, guard_bytes(&self.scenario.buffers[id])).1
    }

    /// The place of the byte at `offset` from the start of the allocation.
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

    pub fn allocate(&self, id: BufferId) -> Result<(), Error> {
        let (buffer, device) = self.get(id);
        let base = match runtime_kind(buffer) {
            Some(kind) => device.allocate(kind, allocated_bytes(buffer))?,
            // SAFETY: the layout's size is at least 1.
            None => match unsafe { alloc::alloc_zeroed(host_layout(buffer)?) } as Address {
                0 => return Err(out_of_host_memory()),
                base => base,
            },
        };
        self.allocations[id].base.store(base, SeqCst);
        self.allocations[id].exists.store(true, SeqCst);
        Ok(())
    }

    pub fn free(&self, id: BufferId) -> Result<(), Error> {
        let ((buffer, device), (_, base)) = (self.get(id), self.place(id, 0));
        let existed = self.allocations[id].exists.swap(false, SeqCst);
        match runtime_kind(buffer) {
            // SAFETY: the host holds no reference into a buffer; it only ever copies.
            Some(kind) => unsafe { device.free(kind, base) }?,
            // SAFETY: `allocate` made it with this layout, and the plan has finished its users.
            None if existed => unsafe { alloc::dealloc(base as *mut u8, host_layout(buffer)?) },
            None => {}
        }
        Ok(())
    }

    /// A `symbol` buffer is at its variable's address.
    pub fn adopt(&self, id: BufferId, address: Address) {
        self.allocations[id].base.store(address, SeqCst);
        self.allocations[id].exists.store(true, SeqCst);
    }

    pub fn write_guards(&self, id: BufferId) -> Result<(), Error> {
        self.guards(id).try_for_each(|(offset, guard)| self.write_at(id, offset, &guard.bytes))
    }

    /// Each with its offset in the allocation.
    fn guards(&self, id: BufferId) -> impl Iterator<Item = (usize, Guard)> {
        let buffer = &self.scenario.buffers[id];
        let sides = [(0, Side::Before), (GUARD_BYTES + buffer.bytes(), Side::After)];
        let sides = sides.into_iter().filter(|_| buffer.guarded);
        sides.map(move |(offset, side)| {
            (offset, Guard::new(id, buffer.element, side, buffer.filler))
        })
    }

    pub fn check_guards(&self, id: BufferId) -> Vec<Diagnostic> {
        let buffer = &self.scenario.buffers[id];
        let overruns = self.guards(id).filter_map(|(offset, guard)| {
            let mut found = [0; GUARD_BYTES];
            match self.read_at(id, offset, &mut found) {
                Ok(()) => guard.check(buffer, &found),
                Err(error) => Some(self.unreadable(id, &error)),
            }
        });
        overruns.collect()
    }

    pub fn unreadable(&self, id: BufferId, error: &Error) -> Diagnostic {
        let Buffer { label, span, .. } = &self.scenario.buffers[id];
        failure(error, &format!("reading `{label}`"), Some(span))
    }

    /// `offset` counts from its first element.
    pub fn upload(&self, id: BufferId, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        self.write_at(id, guard_bytes(&self.scenario.buffers[id]) + offset, bytes)
    }

    pub fn download(&self, id: BufferId, offset: usize, out: &mut [u8]) -> Result<(), Error> {
        self.read_at(id, guard_bytes(&self.scenario.buffers[id]) + offset, out)
    }

    fn write_at(&self, id: BufferId, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        let (from, to) = ((Place::Host, bytes.as_ptr() as Address), self.place(id, offset));
        // SAFETY: `bytes` is borrowed throughout, and callers stay within the live allocation.
        unsafe { transfer_now(self.get(id).1, &Transfer { from, to, bytes: bytes.len() }) }
    }

    fn read_at(&self, id: BufferId, offset: usize, out: &mut [u8]) -> Result<(), Error> {
        let (from, to) = (self.place(id, offset), (Place::Host, out.as_mut_ptr() as Address));
        // SAFETY: as in `write_at`.
        unsafe { transfer_now(self.get(id).1, &Transfer { from, to, bytes: out.len() }) }
    }

    pub fn release(&self) -> Result<(), Error> {
        (0..self.allocations.len())
            .filter(|&id| {
                let buffer = &self.scenario.buffers[id];
                self.exists(id) && buffer.parent().is_none() && buffer.symbol.is_none()
            })
            .try_for_each(|id| self.free(id))?;
        self.devices.values().take(1).try_for_each(|device| self.staging.release(device))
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
            // SAFETY: the caller vouches for both sides.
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

/// A synchronous call may return while the last of its bytes are on their way.
pub fn wait_for_null_stream(device: &impl Device) -> Result<(), Error> {
    device.synchronize_stream(&device.stream(StreamKind::Null)?)
}
