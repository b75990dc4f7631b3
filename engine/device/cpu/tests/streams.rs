use std::time::Duration;

use super::*;

/// Holds `stream` until the word that it returns is set.
fn hold(rig: &Rig, stream: &Stream) -> Address {
    let flags = rig.words(2);
    rig.start(stream, "meet", &[flags, flags + 4]);
    flags + 4
}

/// Gives work that should be held a chance to run wrongly.
fn linger() {
    std::thread::sleep(Duration::from_millis(20));
}

#[test]
fn kernels_that_wait_for_each_other_finish_on_one_core() {
    let first = Rig::with_cores(1);
    let rigs = [&first, &first.sibling(), &first, &first.sibling()];
    let flags = first.words(4);
    for (index, rig) in (0..).zip(rigs) {
        rig.start(&rig.stream(), "meet", &[flags + 4 * index, flags + 4 * ((index + 1) % 4)]);
    }
    rigs.iter().for_each(|rig| rig.device.synchronize().unwrap());
    assert_eq!(read(flags, 4), [1; 4]);
}

#[test]
fn an_event_holds_a_stream_of_another_device() {
    let first = Rig::new();
    let second = first.sibling();
    let (digits, event) = (first.words(1), first.device.event().unwrap());
    let (early, late) = (first.stream(), second.stream());
    let gate = hold(&first, &early);
    first.start(&early, "append", &[digits, 1]);
    first.device.record(&event, &early).unwrap();
    second.device.stream_wait(&late, &event).unwrap();
    second.start(&late, "append", &[digits, 2]);
    linger();
    assert_eq!(first.device.is_reached(&event), Ok(false));
    store(gate, 1);
    second.device.synchronize_stream(&late).unwrap();
    assert_eq!(first.device.is_reached(&event), Ok(true));
    assert_eq!(read(digits, 1), [12]);
}

#[test]
fn the_null_and_per_thread_streams_wait_for_each_other_and_for_nothing_else() {
    for (early, late) in [(Stream::Null, Stream::PerThread), (Stream::PerThread, Stream::Null)] {
        let rig = Rig::new();
        let (digits, free) = (rig.words(1), rig.stream());
        let gate = hold(&rig, &early);
        rig.start(&early, "append", &[digits, 2]);
        rig.start(&late, "append", &[digits, 3]);
        linger();
        rig.start(&free, "append", &[digits, 1]);
        rig.device.synchronize_stream(&free).unwrap();
        let free_gate = hold(&rig, &free);
        store(gate, 1);
        rig.device.synchronize_stream(&late).unwrap();
        assert_eq!(read(digits, 1), [123]);
        store(free_gate, 1);
        rig.device.synchronize().unwrap();
    }
}

#[test]
fn each_host_thread_has_its_own_per_thread_stream() {
    let rig = Rig::new();
    let flags = rig.words(2);
    std::thread::scope(|scope| {
        scope.spawn(|| rig.start(&Stream::PerThread, "meet", &[flags, flags + 4]));
        scope.spawn(|| rig.start(&Stream::PerThread, "meet", &[flags + 4, flags]));
    });
    rig.device.synchronize().unwrap();
    assert_eq!(read(flags, 2), [1, 1]);
}

#[test]
fn a_long_chain_across_streams_loses_no_wake_up() {
    let rig = Rig::new();
    let (out, event) = (rig.words(8), rig.device.event().unwrap());
    let streams = [rig.stream(), rig.stream(), rig.stream()];
    for stream in streams.iter().cycle().take(2000) {
        rig.device.stream_wait(stream, &event).unwrap();
        rig.launch(stream, "number", ([4, 1, 1], [2, 1, 1]), &[out]).unwrap();
        rig.device.record(&event, stream).unwrap();
    }
    rig.device.synchronize_event(&event).unwrap();
    assert_eq!(read(out, 8), (1..=8).map(|id| 2000 * id).collect::<Vec<_>>());
}
