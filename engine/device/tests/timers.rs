//! Tests of timers, for every backend. A timer is an event that records when it is reached.

use std::time::{Duration, Instant};

use super::fixture::{Fixture, load, store};
use crate::device::{Address, Backend, Device, StreamKind, Work};

const HELD: Duration = Duration::from_millis(30);

/// Lets a `meet` kernel, which sets `arrived` and spins until `gate` is set, end after `HELD`.
fn release_later([arrived, gate]: [Address; 2]) {
    while load(arrived) == 0 {
        std::thread::yield_now();
    }
    std::thread::sleep(HELD);
    store(gate, 1);
}

/// Checks two timers that were recorded after `began`, on either side of a held kernel.
#[track_caller]
fn assert_span<D: Device>(device: &D, [from, to]: &[D::Event; 2], began: Instant) {
    device.synchronize_event(to).unwrap();
    // The bounds have 10% of slack, since the device's clock is not the host's.
    let bounds = 0.9 * HELD.as_secs_f64()..1.1 * began.elapsed().as_secs_f64();
    let seconds = device.seconds_between(from, to).unwrap();
    assert!(bounds.contains(&seconds), "{seconds} is not in {bounds:?}");
    assert_eq!(device.seconds_between(to, from), Ok(-seconds));
}

pub fn timers_span_work_on_different_streams(backend: &impl Backend) {
    let fixture = Fixture::new(backend, 0);
    let (device, flags) = (&fixture.device, fixture.words());
    let timers = [(); 2].map(|()| device.timer().unwrap());
    let (event, other) = (device.event().unwrap(), device.stream(StreamKind::NonBlocking).unwrap());
    let began = Instant::now();
    device.record(&timers[0], &fixture.stream).unwrap();
    fixture.start(&fixture.stream, "meet", &flags);
    device.record(&event, &fixture.stream).unwrap();
    device.stream_wait(&other, &event).unwrap();
    device.record(&timers[1], &other).unwrap();
    let too_early = device.seconds_between(&timers[0], &timers[1]);
    release_later(flags);
    assert_span(device, &timers, began);
    assert!(too_early.is_err());
    assert!(device.seconds_between(&timers[0], &event).is_err());
}

pub fn timers_in_a_graph_stand_for_its_latest_replay(backend: &impl Backend) {
    let fixture = Fixture::new(backend, 0);
    let (device, flags) = (&fixture.device, fixture.words());
    let timers = [(); 2].map(|()| device.timer().unwrap());
    let nodes = [
        fixture.node(Work::Record(&timers[0]), &[]),
        fixture.kernel("meet", &flags, &[0]),
        fixture.node(Work::Record(&timers[1]), &[1]),
    ];
    let graph = fixture.graph(&nodes).unwrap();
    for _ in 0..3 {
        flags.into_iter().for_each(|flag| store(flag, 0));
        let began = Instant::now();
        fixture.replay(&graph);
        let is_reached_early = device.is_reached(&timers[1]);
        release_later(flags);
        assert_span(device, &timers, began);
        assert_eq!(is_reached_early, Ok(false));
        fixture.wait();
    }
}
