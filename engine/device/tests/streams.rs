//! Tests of streams and events, for every backend: what waits for what.

use std::time::Duration;

use super::fixture::{Fixture, load, store};
use super::memory::download;
use crate::device::{Address, Backend, Device, Launch, MemoryKind, Place, StreamKind, Transfer};

/// Sleeps, so that work which should be waiting has time to show it if it wrongly runs early.
fn linger() {
    std::thread::sleep(Duration::from_millis(20));
}

pub fn an_event_holds_a_stream_of_another_logical_device(backend: &impl Backend) {
    let (first, second) = (Fixture::new(backend, 0), Fixture::new(backend, 0));
    let ([digits, arrived, gate], event) = (first.words(), first.device.event().unwrap());
    first.start(&first.stream, "meet", &[arrived, gate]);
    first.start(&first.stream, "append", &[digits, 1]);
    first.device.record(&event, &first.stream).unwrap();
    second.device.stream_wait(&second.stream, &event).unwrap();
    second.start(&second.stream, "append", &[digits, 2]);
    linger();
    let is_reached_early = first.device.is_reached(&event);
    store(gate, 1);
    second.wait();
    assert_eq!([is_reached_early, first.device.is_reached(&event)], [Ok(false), Ok(true)]);
    assert_eq!(load(digits), 12);
}

pub fn null_and_per_thread_streams_wait_only_for_each_other(backend: &impl Backend) {
    let fixture = Fixture::new(backend, 0);
    let streams = [StreamKind::Null, StreamKind::PerThread].map(|kind| fixture.device.stream(kind));
    let [null, per_thread] = streams.map(Result::unwrap);
    for (early, late) in [(&null, &per_thread), (&per_thread, &null)] {
        let [digits, arrived, gate, last_gate]: [Address; 4] = fixture.words();
        // Use the per-thread stream now: creating it on first use could wait for a spinning kernel.
        fixture.start(&per_thread, "append", &[digits, 0]);
        fixture.device.synchronize().unwrap();
        fixture.start(early, "meet", &[arrived, gate]);
        fixture.start(early, "append", &[digits, 2]);
        fixture.start(late, "append", &[digits, 3]);
        linger();
        fixture.start(&fixture.stream, "append", &[digits, 1]);
        fixture.wait();
        fixture.start(&fixture.stream, "meet", &[arrived, last_gate]);
        store(gate, 1);
        fixture.device.synchronize_stream(late).unwrap();
        store(last_gate, 1);
        fixture.device.synchronize().unwrap();
        assert_eq!(load(digits), 123);
    }
}

pub fn work_crosses_streams_threads_and_logical_devices(backend: &impl Backend) {
    let (first, fixture) = (backend.open(0).unwrap(), Fixture::new(backend, 0));
    let (second, own) = (&fixture.device, Place::Device(0));
    let _links = [first.link(second).unwrap(), first.link(second).unwrap()];
    let pinned = first.allocate(MemoryKind::PINNED, 16).unwrap();
    let near = first.allocate(MemoryKind::Device, 16).unwrap();
    let far = second.allocate(MemoryKind::Device, 16).unwrap();
    assert_eq!([pinned % 256, near % 256, far % 256], [0; 3]);
    let (stream, filled) = (first.stream(StreamKind::NonBlocking).unwrap(), first.event().unwrap());
    let upload = Transfer { from: (Place::Host, pinned), to: (own, near), bytes: 16 };
    // SAFETY: the host never touches the pinned memory.
    unsafe {
        first.fill(pinned, &[1, 2, 3, 4], 4, Some(&stream)).unwrap();
        first.copy(&upload, Some(&stream)).unwrap();
        first.fill(near, &[5, 6], 2, Some(&stream)).unwrap();
        first.fill(near + 4, &[7], 4, Some(&stream)).unwrap();
    }
    first.record(&filled, &stream).unwrap();

    std::thread::scope(|scope| {
        scope.spawn(|| {
            let stream = second.stream(StreamKind::PerThread).unwrap();
            second.stream_wait(&stream, &filled).unwrap();
            let arguments = [far, 16];
            let across = Transfer { from: (own, near), to: (own, far), bytes: 16 };
            // SAFETY: no host memory is named.
            unsafe { second.copy(&across, Some(&stream)) }.unwrap();
            let launch = Launch { block: [4, 1, 1], ..Launch::single(&arguments, 0) };
            fixture.launch(&stream, "add", launch).unwrap();
            second.synchronize_stream(&stream).unwrap();
        });
    });
    first.synchronize_event(&filled).unwrap();
    assert!(first.is_reached(&filled).unwrap());
    let arrived = download::<u32>(second, far, 4);
    assert_eq!(arrived, [0x0605_0615, 0x0707_0717, 0x0403_0211, 0x0403_0211]);
    for (kind, address) in [(MemoryKind::PINNED, pinned), (MemoryKind::Device, near)] {
        // SAFETY: the host holds no reference into this memory.
        unsafe { first.free(kind, address) }.unwrap();
    }
}
