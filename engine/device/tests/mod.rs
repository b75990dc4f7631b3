//! What every backend that has the facility must do, tried on the CPU device and on a GPU.

/// Makes two tests of each of these functions, which take a backend.
macro_rules! on_cpu_and_gpu {
    ($($name:ident),*) => {$(
        mod $name {
            #[test]
            fn on_the_cpu() {
                super::$name(&crate::device::cpu::Cpu::new());
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn needs_gpu() {
                super::$name(&crate::device::tests::gpu());
            }
        }
    )*};
}

mod graphs;
mod rig;
mod timers;

use super::cpu::Cpu;
use super::gpu::Driver;
use super::{
    Address, Backend, Device, ErrorKind, Limit, MemoryKind, PROPERTY_NAMES, Place, Rows,
    SETTING_NAMES, StreamKind, Transfer,
};

const BYTES: usize = 64;

fn gpu() -> Driver {
    Driver::hip().or_else(|_| Driver::cuda()).unwrap()
}

/// Copies whole and by rows, queued and not, between each two kinds of memory.
fn copies_between_all_places(device: &impl Device) {
    let stream = device.stream(StreamKind::NonBlocking).unwrap();
    let coherent = MemoryKind::Pinned { coherent: Some(true) };
    let kinds = [
        (Place::Host, coherent),
        (Place::Device(0), MemoryKind::Device),
        (Place::Managed, MemoryKind::Managed),
    ];
    let allocate = || kinds.map(|(place, kind)| (place, device.allocate(kind, BYTES).unwrap()));
    let (sources, targets, [_, relay, _]) = (allocate(), allocate(), allocate());
    let counting: [u8; BYTES] = std::array::from_fn(|index| index as u8);
    let rows = Rows { count: 3, from_pitch: 7, to_pitch: 11 };
    let mut by_rows = [0xee; BYTES];
    (0..3).for_each(|row| by_rows[11 * row..][..5].copy_from_slice(&counting[7 * row..][..5]));

    let copy = |from, to, stream| {
        // SAFETY: all memory outlives the copy, which is waited for.
        unsafe { device.copy(&Transfer { from, to, bytes: BYTES }, stream) }.unwrap();
        device.synchronize().unwrap();
    };
    let take = |from| {
        let mut bytes = [0; BYTES];
        copy(from, relay, None);
        copy(relay, (Place::Host, bytes.as_mut_ptr() as Address), None);
        // SAFETY: the host holds no reference into it.
        unsafe { device.fill(from.1, &[0xee], BYTES, None) }.unwrap();
        device.synchronize().unwrap();
        bytes
    };
    copy((Place::Host, counting.as_ptr() as Address), relay, None);
    sources.into_iter().for_each(|to| copy(relay, to, None));
    let pairs = sources.into_iter().flat_map(|from| targets.map(|to| (from, to)));
    for (from, to) in pairs.filter(|(from, to)| (from.0, to.0) != (Place::Host, Place::Host)) {
        for stream in [None, Some(&stream)] {
            copy(from, to, stream);
            assert_eq!(take(to), counting, "{from:?} to {to:?}");
            // SAFETY: no memory of the host's own is named.
            unsafe { device.copy_rows(&Transfer { from, to, bytes: 5 }, rows, stream) }.unwrap();
            device.synchronize().unwrap();
            assert_eq!(take(to), by_rows, "rows of {from:?} to {to:?}");
        }
    }

    let too_wide = Transfer { from: sources[1], to: targets[1], bytes: 8 };
    // SAFETY: no host memory is named.
    let refusal = unsafe { device.copy_rows(&too_wide, rows, None) }.unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::InvalidValue, "{refusal}");
    for ((_, kind), (_, address)) in kinds.into_iter().zip(sources) {
        // SAFETY: the host holds no reference into it.
        unsafe { device.free(kind, address) }.unwrap();
    }
}

fn prefetches_only_managed_memory(device: &impl Device) {
    let stream = device.stream(StreamKind::NonBlocking).unwrap();
    let managed = device.allocate(MemoryKind::Managed, BYTES).unwrap();
    // SAFETY: the host does not touch it until the stream has ended.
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

fn has_every_name_in_order(backend: &impl Backend) {
    assert!(backend.devices()[0].properties.keys().eq(PROPERTY_NAMES));
    assert!(backend.settings(0).unwrap().keys().eq(SETTING_NAMES));
    assert_eq!(backend.settings(999).unwrap_err().kind, ErrorKind::InvalidValue);
}

#[test]
fn the_cpu_copies_between_all_places() {
    copies_between_all_places(&Cpu::new().open(0).unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_copies_between_all_places() {
    copies_between_all_places(&gpu().open(0).unwrap());
}

#[test]
fn the_cpu_prefetches_only_managed_memory() {
    prefetches_only_managed_memory(&Cpu::new().open(0).unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_prefetches_only_managed_memory() {
    prefetches_only_managed_memory(&gpu().open(0).unwrap());
}

#[test]
fn the_cpu_has_every_name_in_order() {
    has_every_name_in_order(&Cpu::new());
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_has_every_name_in_order() {
    has_every_name_in_order(&gpu());
}

#[test]
fn the_cpu_takes_a_setting_only_if_it_meets_it() {
    let device = Cpu::new().open(0).unwrap();
    for (limit, bytes) in
        [(Limit::Stack, 620 << 10), (Limit::Heap, 1 << 20), (Limit::PrintfBuffer, 1 << 50)]
    {
        device.set_limit(limit, bytes).unwrap();
    }
    let refusals = [
        device.set_limit(Limit::Stack, 621 << 10),
        device.set_limit(Limit::Heap, usize::MAX),
        device.allocate(MemoryKind::Pinned { coherent: Some(false) }, 1).map(drop),
        device.call("puts", &[], false).map(drop),
    ];
    assert_eq!(refusals.map(|refusal| refusal.unwrap_err().kind), [ErrorKind::Lacking; 4]);
}

#[test]
fn rows_that_end_past_the_cpus_memory_are_refused() {
    let device = Cpu::new().open(0).unwrap();
    let [from, to] =
        [(); 2].map(|()| (Place::Device(0), device.allocate(MemoryKind::Device, BYTES).unwrap()));
    let copy = |count, to_pitch| {
        let rows = Rows { count, from_pitch: 4, to_pitch };
        // SAFETY: no host memory is named.
        unsafe { device.copy_rows(&Transfer { from, to, bytes: 4 }, rows, None) }.is_ok()
    };
    assert_eq!(
        [copy(3, 30), copy(3, 31), copy(17, 4), copy(3, 1 << 63)],
        [true, false, false, false]
    );
}
