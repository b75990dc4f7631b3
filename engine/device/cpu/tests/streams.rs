//! How the CPU device gives host threads to streams, so that none waits needlessly.

use super::*;

#[test]
fn kernels_that_wait_for_each_other_finish_on_one_core() {
    let cpu = capturing(1).0;
    let (first, second) = (open(&cpu), open(&cpu));
    let (fixtures, flags) = ([&first, &second, &first, &second], first.zeros(4));
    for (index, fixture) in (0..).zip(fixtures) {
        let stream = fixture.device.stream(StreamKind::NonBlocking).unwrap();
        fixture.start(&stream, "meet", &[flags + 4 * index, flags + 4 * ((index + 1) % 4)]);
    }
    fixtures.iter().for_each(|fixture| fixture.device.synchronize().unwrap());
    assert_eq!(read(flags, 4), [1; 4]);
}

#[test]
fn each_host_thread_has_its_own_per_thread_stream() {
    let fixture = on_cores(4);
    let flags = fixture.zeros(2);
    std::thread::scope(|scope| {
        scope.spawn(|| fixture.start(&Stream::PerThread, "meet", &[flags, flags + 4]));
        scope.spawn(|| fixture.start(&Stream::PerThread, "meet", &[flags + 4, flags]));
    });
    fixture.device.synchronize().unwrap();
    assert_eq!(read(flags, 2), [1, 1]);
}

#[test]
fn a_long_chain_across_streams_loses_no_wake_up() {
    let fixture = on_cores(4);
    let (out, event) = (fixture.zeros(8), fixture.device.event().unwrap());
    let streams = [(); 3].map(|()| fixture.device.stream(StreamKind::NonBlocking).unwrap());
    let arguments = [out];
    let launch = Launch { grid: [4, 1, 1], block: [2, 1, 1], ..Launch::single(&arguments, TAG) };
    for stream in streams.iter().cycle().take(2000) {
        fixture.device.stream_wait(stream, &event).unwrap();
        fixture.launch(stream, "number", launch).unwrap();
        fixture.device.record(&event, stream).unwrap();
    }
    fixture.device.synchronize_event(&event).unwrap();
    assert_eq!(read(out, 8), (1..=8).map(|id| 2000 * id).collect::<Vec<_>>());
}
