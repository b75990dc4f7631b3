//! Device, pinned and managed memory. Each allocation is its own mapping, far from the host's heap.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use rustix::mm::{Advice, madvise};

use super::module::Module;
use crate::device::cpu::threads::Mapper;
use crate::device::facts::{PAGE_BYTES, host_memory_bytes};
use crate::device::{Address, Error, ErrorKind, MemoryKind, Place};
use crate::os::lock;

/// The most allocations with guard pages. Each adds two mappings, and Linux allows 65,530 in all.
const MAX_GUARDED: usize = 4096;

/// The number of the logical device that owns an allocation.
pub type Owner = u64;

pub struct Allocation {
    /// Keeps the bytes mapped: the allocation's mapping, or the module whose variable it is.
    _holder: Box<dyn Send + Sync>,
    is_variable: bool,
    address: Address,
    bytes: usize,
    kind: MemoryKind,
    owner: Owner,
}

/// Bytes that a copy or fill may touch. If the device allocated them, this keeps them mapped.
pub struct Region {
    address: Address,
    allocation: Option<Arc<Allocation>>,
}

impl Region {
    pub fn pointer(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address as usize)
    }

    /// The whole allocation that holds these bytes. `None` for a variable or for pageable memory.
    pub fn allocated(&self) -> Option<Range<usize>> {
        let allocation = self.allocation.as_ref().filter(|allocation| !allocation.is_variable)?;
        Some(allocation.address as usize..allocation.address as usize + allocation.bytes)
    }

    /// Returns a freed allocation's pages to Linux. Its addresses stay reserved while `self` lives.
    pub fn discard(&self) {
        let Some(Range { start, end }) = self.allocated() else { return };
        let first = start - start % *PAGE_BYTES;
        let pages = std::ptr::with_exposed_provenance_mut(first);
        // SAFETY: `self` keeps the pages' mapping alive, and Rust has no reference into it.
        _ = unsafe { madvise(pages, end - first, Advice::LinuxDontNeed) };
    }
}

pub struct Memory {
    capacity: usize,
    live: Mutex<Live>,
}

#[derive(Default)]
struct Live {
    allocations: BTreeMap<Address, Arc<Allocation>>,
    bytes: usize,
}

impl Memory {
    pub fn new() -> Self {
        Self { capacity: host_memory_bytes(), live: Mutex::default() }
    }

    /// The host's physical memory, which all logical devices share.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn allocate(
        &self,
        mapper: &Mapper,
        owner: Owner,
        kind: MemoryKind,
        bytes: usize,
    ) -> Result<Address, Error> {
        if bytes == 0 {
            return Err(Error::invalid("an allocation cannot be empty"));
        }
        let refusal = |why: String| {
            Error::new(
                ErrorKind::OutOfMemory,
                format!("out of memory allocating {bytes} bytes: {why}"),
            )
        };
        let mut live = lock(&self.live);
        let left = self.capacity - live.bytes;
        if bytes > left {
            return Err(refusal(format!("the device has {left} left")));
        }
        let is_guarded = live.allocations.len() < MAX_GUARDED;
        let (mapping, address) =
            mapper.map(bytes, is_guarded).map_err(|cause| refusal(cause.to_string()))?;
        let _holder = Box::new(mapping);
        let allocation = Allocation { _holder, is_variable: false, address, bytes, kind, owner };
        live.allocations.insert(address, Arc::new(allocation));
        live.bytes += bytes;
        Ok(address)
    }

    /// Lets copies and fills reach a module's variable, until its device is closed.
    pub fn adopt(&self, owner: Owner, module: Arc<Module>, address: Address, bytes: usize) {
        let (_holder, kind) = (Box::new(module), MemoryKind::Device);
        let variable = Allocation { _holder, is_variable: true, address, bytes, kind, owner };
        lock(&self.live).allocations.insert(address, Arc::new(variable));
    }

    pub fn free(&self, kind: MemoryKind, address: Address) -> Result<(), Error> {
        let mut live = lock(&self.live);
        let found = live.allocations.get(&address).filter(|found| !found.is_variable);
        let Some(found) = found.filter(|found| discriminant(&found.kind) == discriminant(&kind))
        else {
            return Err(Error::invalid(format!(
                "{address:#x} is not an allocation of {}",
                name(kind)
            )));
        };
        live.bytes -= found.bytes;
        live.allocations.remove(&address);
        Ok(())
    }

    pub fn free_all(&self, owner: Owner) {
        let Live { allocations, bytes } = &mut *lock(&self.live);
        let freed = allocations.extract_if(.., |_, allocation| allocation.owner == owner);
        for (_, allocation) in freed.filter(|(_, allocation)| !allocation.is_variable) {
            *bytes -= allocation.bytes;
        }
    }

    /// Checks that a copy's source or target is memory of `place`. Pageable memory is trusted.
    pub fn side(&self, (place, address): (Place, Address), bytes: usize) -> Result<Region, Error> {
        let allocation = self.holder(address, bytes)?;
        match (place, allocation.as_ref().map(|allocation| allocation.kind)) {
            (Place::Device(0), Some(MemoryKind::Device)) => {}
            (Place::Managed, Some(MemoryKind::Managed)) => {}
            (Place::Host, Some(MemoryKind::Pinned { .. }) | None) if address != 0 => {}
            (Place::Host, _) => {
                return Err(Error::invalid(format!("{address:#x} is not host memory")));
            }
            (Place::Managed, _) => {
                return Err(Error::invalid(format!("{address:#x} is not managed memory")));
            }
            _ => return Err(Error::invalid(format!("{address:#x} is not device memory"))),
        }
        Ok(Region { address, allocation })
    }

    /// Checks that the bytes are in one allocation, of any kind.
    pub fn region(&self, address: Address, bytes: usize) -> Result<Region, Error> {
        match self.holder(address, bytes)? {
            None => {
                Err(Error::invalid(format!("{address:#x} is not device, pinned or managed memory")))
            }
            allocation => Ok(Region { address, allocation }),
        }
    }

    /// The allocation that holds `address` or ends there, if any. Fails if `bytes` overrun it.
    fn holder(&self, address: Address, bytes: usize) -> Result<Option<Arc<Allocation>>, Error> {
        let live = lock(&self.live);
        let Some((_, found)) = live.allocations.range(..=address).next_back() else {
            return Ok(None);
        };
        let offset = (address - found.address) as usize;
        match found.bytes.checked_sub(offset) {
            None => Ok(None),
            Some(room) if bytes <= room => Ok(Some(found.clone())),
            Some(_) => Err(Error::invalid(format!(
                "{bytes} bytes at offset {offset} run past the end of {} bytes of {}",
                found.bytes,
                name(found.kind),
            ))),
        }
    }
}

fn name(kind: MemoryKind) -> &'static str {
    match kind {
        MemoryKind::Device => "device memory",
        MemoryKind::Pinned { .. } => "pinned memory",
        MemoryKind::Managed => "managed memory",
    }
}
