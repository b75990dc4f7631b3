//! Tests of memory, for every backend: allocating, filling, copying, prefetching and peer access.

use super::fixture::Fixture;
use super::second_ordinal;
use crate::device::{
    Address, Backend, Device, ErrorKind, MemoryKind, Place, Rows, StreamKind, Transfer,
};

pub const BYTES: usize = 64;
pub const ROWS: Rows = Rows { count: 3, from_pitch: 7, to_pitch: 11 };
pub const KINDS: [(Place, MemoryKind); 3] = [
    (Place::Host, MemoryKind::PINNED),
    (Place::Device(0), MemoryKind::Device),
    (Place::Managed, MemoryKind::Managed),
];

/// What a copy of [`ROWS`], each 5 bytes wide, leaves in memory that was filled with 0xee.
pub fn copied_by_rows(source: [u8; BYTES]) -> [u8; BYTES] {
    let mut target = [0xee; BYTES];
    (0..3).for_each(|row| target[11 * row..][..5].copy_from_slice(&source[7 * row..][..5]));
    target
}

/// Reads memory of the first physical device, once `device` is idle.
pub fn download<T: bytemuck::Pod>(device: &impl Device, from: Address, count: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); count];
    let (to, bytes) = ((Place::Host, values.as_mut_ptr() as Address), count * size_of::<T>());
    device.synchronize().unwrap();
    // SAFETY: `values` has room for the bytes, and a synchronous download ends before it returns.
    unsafe { device.copy(&Transfer { from: (Place::Device(0), from), to, bytes }, None) }.unwrap();
    values
}

/// Checks queued and blocking copies between kinds of memory. With `rows`, it copies 5-byte rows.
fn copy_between_all_places(device: &impl Device, rows: Option<Rows>) {
    let stream = device.stream(StreamKind::NonBlocking).unwrap();
    let allocate = || KINDS.map(|(place, kind)| (place, device.allocate(kind, BYTES).unwrap()));
    let (sources, targets, [_, staging, _]) = (allocate(), allocate(), allocate());
    let counting: [u8; BYTES] = std::array::from_fn(|index| index as u8);
    let expected = rows.map_or(counting, |_| copied_by_rows(counting));
    let copy = |from, to, stream| {
        // SAFETY: all memory outlives the copy, which is waited for.
        unsafe { device.copy(&Transfer { from, to, bytes: BYTES }, stream) }.unwrap();
        device.synchronize().unwrap();
    };
    let take = |from| {
        let mut bytes = [0; BYTES];
        copy(from, staging, None);
        copy(staging, (Place::Host, bytes.as_mut_ptr() as Address), None);
        // SAFETY: the host holds no reference into this memory.
        unsafe { device.fill(from.1, &[0xee], BYTES, None) }.unwrap();
        device.synchronize().unwrap();
        bytes
    };
    copy((Place::Host, counting.as_ptr() as Address), staging, None);
    sources.into_iter().for_each(|to| copy(staging, to, None));
    targets.into_iter().for_each(|to| _ = take(to));
    let pairs = sources.into_iter().flat_map(|from| targets.map(|to| (from, to)));
    for (from, to) in pairs.filter(|(from, to)| (from.0, to.0) != (Place::Host, Place::Host)) {
        for stream in [None, Some(&stream)] {
            if let Some(rows) = rows {
                // SAFETY: the host does not touch either side, and waits for the copy.
                unsafe { device.copy_rows(&Transfer { from, to, bytes: 5 }, rows, stream) }
                    .unwrap();
                device.synchronize().unwrap();
            } else {
                copy(from, to, stream);
            }
            assert_eq!(take(to), expected, "{from:?} to {to:?}");
        }
    }
    for ((_, kind), (_, address)) in KINDS.into_iter().zip(sources) {
        // SAFETY: the host holds no reference into this memory.
        unsafe { device.free(kind, address) }.unwrap();
    }
}

pub fn copies_reach_every_kind_of_memory(backend: &impl Backend) {
    copy_between_all_places(&backend.open(0).unwrap(), None);
}

pub fn row_copies_reach_every_kind_of_memory(backend: &impl Backend) {
    let device = backend.open(0).unwrap();
    copy_between_all_places(&device, Some(ROWS));
    let side = || (Place::Device(0), device.allocate(MemoryKind::Device, BYTES).unwrap());
    let too_wide = Transfer { from: side(), to: side(), bytes: 8 };
    // SAFETY: no host memory is named.
    let refusal = unsafe { device.copy_rows(&too_wide, ROWS, None) }.unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::InvalidValue, "{refusal}");
}

pub fn a_fill_is_copied_across_logical_devices(backend: &impl Backend) {
    let devices @ [first, second] = &[(); 2].map(|()| backend.open(0).unwrap());
    for (pattern, count) in [(&[7][..], 1), (&[1, 2], 3), (&[1, 2, 3, 4], 25_001), (&[7], 0)] {
        let expected = [&[9; 4], &pattern.repeat(count)[..], &[9]].concat();
        let (bytes, own) = (expected.len(), Place::Device(0));
        let [here, there] =
            devices.each_ref().map(|on| on.allocate(MemoryKind::Device, bytes).unwrap());
        assert_eq!([here % 256, there % 256], [0, 0]);
        // SAFETY: no host memory is named.
        unsafe {
            first.fill(here, &[9], bytes, None).unwrap();
            first.fill(here + 4, pattern, count, None).unwrap();
            first.copy(&Transfer { from: (own, here), to: (own, there), bytes }, None).unwrap();
        }
        assert_eq!(download::<u8>(second, there, bytes), expected);
    }
}

pub fn a_huge_allocation_and_a_second_free_are_refused(backend: &impl Backend) {
    let device = backend.open(0).unwrap();
    let refusal = device.allocate(MemoryKind::Device, 1 << 46).unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::OutOfMemory);
    let address = device.allocate(MemoryKind::Device, 1).unwrap();
    // SAFETY: the host holds no reference into device memory.
    let free = || unsafe { device.free(MemoryKind::Device, address) }.map_err(|error| error.kind);
    assert_eq!([free(), free()], [Ok(()), Err(ErrorKind::InvalidValue)]);
}

pub fn only_managed_memory_is_prefetched(backend: &impl Backend) {
    let device = backend.open(0).unwrap();
    let stream = device.stream(StreamKind::NonBlocking).unwrap();
    let managed = device.allocate(MemoryKind::Managed, BYTES).unwrap();
    // SAFETY: the host does not touch `managed` until the stream's work has ended.
    unsafe { device.fill(managed, &[1, 2], BYTES / 2, Some(&stream)) }.unwrap();
    for to in [Place::Device(0), Place::Host] {
        device.prefetch(managed, BYTES, to, &stream).unwrap();
    }
    device.synchronize_stream(&stream).unwrap();
    // SAFETY: the host can read managed memory, and the device is idle.
    assert_eq!(unsafe { *(managed as *const [u8; BYTES]) }[..], [1, 2].repeat(BYTES / 2));

    let fixed = device.allocate(MemoryKind::Device, BYTES).unwrap();
    for (address, to) in
        [(fixed, Place::Host), (managed, Place::Device(999)), (managed, Place::Managed)]
    {
        let refusal = device.prefetch(address, BYTES, to, &stream).unwrap_err();
        assert_eq!(refusal.kind, ErrorKind::InvalidValue, "{to:?}: {refusal}");
    }
}

pub fn two_devices_copy_and_stay_linked_until_the_last_link_goes(backend: &impl Backend) {
    let (fixture, second) = (Fixture::new(backend, 0), second_ordinal(backend));
    let (device, other) = (&fixture.device, &backend.open(second).unwrap());
    let [near, far] = [device, other].map(|on| on.allocate(MemoryKind::Device, 4).unwrap());
    let (here, there) = ((Place::Device(0), near), (Place::Device(second), far));
    // SAFETY: no host memory is named.
    unsafe {
        device.fill(near, &5u32.to_ne_bytes(), 1, Some(&fixture.stream)).unwrap();
        device.copy(&Transfer { from: here, to: there, bytes: 4 }, Some(&fixture.stream)).unwrap();
    }
    fixture.wait();
    if !backend.devices()[0].peers.contains(&second) {
        return assert_eq!(device.link(other).err().unwrap().kind, ErrorKind::Lacking);
    }
    // The second iteration fails to link if the first left peer access enabled.
    for _ in 0..2 {
        let [first, _second] = [(); 2].map(|()| device.link(other).unwrap());
        drop(first);
        fixture.run("add", 1, 1, &[far, 10]).unwrap();
    }
    // SAFETY: no host memory is named.
    unsafe { device.copy(&Transfer { from: there, to: here, bytes: 4 }, None) }.unwrap();
    assert_eq!(download::<u32>(device, near, 1), [25]);
}
