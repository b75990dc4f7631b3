use super::*;
use crate::device::ErrorKind::{self, InvalidValue, OutOfMemory};
use crate::device::{Place, Transfer};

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
fn a_fill_crosses_devices_and_comes_back() {
    let cpu = Cpu::new();
    let (first, second) = (cpu.open(0).unwrap(), cpu.open(0).unwrap());
    for (pattern, count) in [(&[7][..], 1), (&[1, 2], 3), (&[1, 2, 3, 4], 25_001), (&[7], 0)] {
        let expected = [&[9], &pattern.repeat(count)[..], &[9]].concat();
        let bytes = expected.len();
        let [here, there] =
            [&first, &second].map(|on| on.allocate(MemoryKind::Device, bytes).unwrap());
        assert_eq!([here % 256, there % 256], [0, 0]);
        let mut host = vec![0_u8; bytes];
        fill(&first, here, &[9], bytes).unwrap();
        fill(&first, here + 1, pattern, count).unwrap();
        copy(&first, (DEVICE, here), (DEVICE, there), bytes).unwrap();
        copy(&second, (DEVICE, there), (Place::Host, host.as_mut_ptr() as Address), bytes).unwrap();
        assert_eq!(host, expected);
    }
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
    assert_eq!(free(&device, MemoryKind::Device, memory), Err(InvalidValue));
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
