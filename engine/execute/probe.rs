//! Whether a GPU still answers.

use super::buffers::transfer_now;
use crate::device::{Address, Backend, Device, Error, ErrorKind, MemoryKind, Place, Transfer};

/// Sends a few bytes there and back. A GPU that says it is full has answered.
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
    // SAFETY: both arrays hold `bytes`, and the host has no reference into the allocation.
    unsafe {
        transfer_now(&device, &Transfer { from, to: there, bytes })?;
        transfer_now(&device, &Transfer { from: there, to, bytes })?;
        device.free(MemoryKind::Device, address)?;
    }
    device.synchronize()?;
    let garbled = || Error::new(ErrorKind::Other, "a copy there and back changed its bytes");
    (received == sent).then_some(()).ok_or_else(garbled)
}
