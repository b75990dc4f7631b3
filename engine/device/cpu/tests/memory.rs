//! The CPU device's checks of addresses, sizes and limits.

use super::*;
use crate::device::ErrorKind::{InvalidValue, OutOfMemory};
use crate::device::tests::memory::download;
use crate::device::{Limit, Place, Rows, Transfer};

const DEVICE: Place = Place::Device(0);

type Outcome = Result<(), ErrorKind>;

fn copy(on: &CpuDevice, from: (Place, Address), to: (Place, Address), bytes: usize) -> Outcome {
    // SAFETY: the copy is synchronous, and tests name only host memory that they own.
    unsafe { on.copy(&Transfer { from, to, bytes }, None) }.map_err(|error| error.kind)
}

fn fill(on: &CpuDevice, address: Address, pattern: &[u8], count: usize) -> Outcome {
    // SAFETY: it touches no memory of the host's.
    unsafe { on.fill(address, pattern, count, None) }.map_err(|error| error.kind)
}

fn free(on: &CpuDevice, kind: MemoryKind, address: Address) -> Outcome {
    // SAFETY: no test holds a reference into an allocation.
    unsafe { on.free(kind, address) }.map_err(|error| error.kind)
}

#[test]
fn what_is_out_of_range_is_refused() {
    let device = Cpu::new().open(0).unwrap();
    let memory = device.allocate(MemoryKind::Device, 100).unwrap();
    let pinned = (Place::Host, device.allocate(MemoryKind::PINNED, 10).unwrap());
    let outcomes = [
        copy(&device, pinned, (DEVICE, memory), 11),
        copy(&device, pinned, (DEVICE, memory + 91), 10),
        copy(&device, pinned, (DEVICE, memory - 1), 1),
        copy(&device, pinned, (DEVICE, pinned.1), 1),
        copy(&device, (Place::Host, 0), (DEVICE, memory), 1),
        copy(&device, (Place::Host, memory), (DEVICE, memory), 1),
        fill(&device, memory, &[0; 4], 26),
        fill(&device, memory, &[0; 4], usize::MAX / 4 + 2),
        fill(&device, memory, &[0; 3], 1),
        fill(&device, 0, &[0], 1),
    ];
    assert_eq!(outcomes, [Err(InvalidValue); 10]);
    assert_eq!(copy(&device, pinned, (DEVICE, memory + 90), 10), Ok(()));
    assert_eq!(fill(&device, memory + 1, &[1, 2, 3, 4], 2), Ok(()), "a fill needs no alignment");
    assert_eq!(download::<u8>(&device, memory, 10), [0, 1, 2, 3, 4, 1, 2, 3, 4, 0]);
}

#[test]
fn only_a_live_allocation_can_be_freed() {
    let cpu = Cpu::new();
    let device = cpu.open(0).unwrap();
    let memory = device.allocate(MemoryKind::Device, 100).unwrap();
    let of_closed_device = cpu.open(0).unwrap().allocate(MemoryKind::Device, 1).unwrap();
    assert_eq!(free(&device, MemoryKind::Device, of_closed_device), Err(InvalidValue));
    assert_eq!(free(&device, MemoryKind::PINNED, memory), Err(InvalidValue));
    assert_eq!(free(&device, MemoryKind::Device, memory + 1), Err(InvalidValue));
    assert_eq!(free(&device, MemoryKind::Device, memory), Ok(()));
    assert_eq!(fill(&device, memory, &[0], 1), Err(InvalidValue));
}

#[test]
fn an_absurd_allocation_is_out_of_memory_but_many_small_ones_are_not() {
    let device = Cpu::new().open(0).unwrap();
    for bytes in [1 << 50, usize::MAX] {
        assert_eq!(device.allocate(MemoryKind::Device, bytes).unwrap_err().kind, OutOfMemory);
    }
    assert!((0..70_000).all(|_| device.allocate(MemoryKind::Device, 1).is_ok()));
}

#[test]
fn a_limit_is_accepted_only_if_the_device_meets_it() {
    let device = Cpu::new().open(0).unwrap();
    for (limit, bytes) in
        [(Limit::Stack, 620 << 10), (Limit::Heap, 1 << 20), (Limit::PrintfBuffer, 1 << 50)]
    {
        device.set_limit(limit, bytes).unwrap();
    }
    let refusals =
        [device.set_limit(Limit::Stack, 621 << 10), device.set_limit(Limit::Heap, usize::MAX)];
    assert_eq!(refusals.map(|refusal| refusal.unwrap_err().kind), [ErrorKind::Lacking; 2]);
}

#[test]
fn rows_that_end_past_the_cpus_memory_are_refused() {
    let device = Cpu::new().open(0).unwrap();
    let [from, to] = [(); 2].map(|()| (DEVICE, device.allocate(MemoryKind::Device, 64).unwrap()));
    let copy = |count, to_pitch| {
        let rows = Rows { count, from_pitch: 4, to_pitch };
        // SAFETY: no host memory is named.
        unsafe { device.copy_rows(&Transfer { from, to, bytes: 4 }, rows, None) }.is_ok()
    };
    assert!(copy(3, 30));
    assert_eq!([copy(3, 31), copy(17, 4), copy(3, 1 << 63)], [false; 3]);
}
