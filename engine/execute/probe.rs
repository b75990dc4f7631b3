//! A health check that tells whether a GPU still works.

use super::buffers::transfer_now;
use crate::device::{Address, Backend, Device, Error, ErrorKind, MemoryKind, Place, Transfer};

/// Copies a few bytes to the GPU and back. A GPU that is only out of memory counts as working.
pub fn probe(backend: &impl Backend, ordinal: usize) -> Result<(), Error> {
    round_trip(backend, ordinal).or_else(|error| match error.kind {
        ErrorKind::OutOfMemory => Ok(()),
        _ => Err(error),
    })
}

fn round_trip(backend: &impl Backend, ordinal: usize) -> Result<(), Error> {
    let (sent, mut received) = (*b"are you there?", [0; 14]);
    let (device, bytes) = (backend.open(ordinal)?, sent.len());
    let address = device.allocate(MemoryKind::Device, bytes)?;
    let there = (Place::Device(ordinal), address);
    let from = (Place::Host, sent.as_ptr() as Address);
    let to = (Place::Host, received.as_mut_ptr() as Address);
    // SAFETY: both arrays hold `bytes` and outlive the copies, which are complete on return. The
    // allocation is device memory, so the host has no reference into it.
    unsafe {
        transfer_now(&device, &Transfer { from, to: there, bytes })?;
        transfer_now(&device, &Transfer { from: there, to, bytes })?;
        device.free(MemoryKind::Device, address)?;
    }
    device.synchronize()?;
    let garbled = || Error::new(ErrorKind::Other, "a copy there and back changed its bytes");
    (received == sent).then_some(()).ok_or_else(garbled)
}
