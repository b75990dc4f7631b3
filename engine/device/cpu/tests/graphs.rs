//! How the CPU device gives host threads to a graph's nodes, and takes them back.

use super::*;
use crate::device::Work;

/// Replays a graph of one-thread launches of one kernel, and waits for it. Each launch has its
/// arguments and the node that it follows, and is tagged with its index.
fn replay(
    fixture: &Fixture<CpuDevice>,
    name: &str,
    launches: &[([u64; 2], Option<usize>)],
) -> Result<(), Error> {
    let nodes = launches.iter().enumerate().map(|(tag, (arguments, after))| {
        let work = Work::Launch(&fixture.functions[name], Launch::single(arguments, tag));
        fixture.node(work, after.as_slice())
    });
    fixture.replay(&fixture.graph(&Vec::from_iter(nodes)).unwrap());
    fixture.device.synchronize()
}

#[test]
fn a_ring_of_nodes_that_wait_for_each_other_finishes_on_one_core() {
    let fixture = on_cores(1);
    let flags = fixture.zeros(8);
    let flag = |index: u64| flags + 4 * (index % 8);
    let ring = Vec::from_iter((0..8).map(|index| ([flag(index), flag(index + 1)], None)));
    replay(&fixture, "meet", &ring).unwrap();
    assert_eq!(read(flags, 8), [1; 8]);
}

#[test]
fn a_fault_has_its_nodes_tag_and_holds_back_what_follows() {
    let fixture = on_cores(4);
    let words = fixture.zeros(2);
    let launches = [([words, 1], None), ([16, 2], None), ([words + 4, 3], Some(1))];
    let error = replay(&fixture, "append", &launches).unwrap_err();
    assert_eq!((error.kind, error.tag), (ErrorKind::MemoryFault, Some(1)), "{error}");
    assert_eq!(read(words + 4, 1), [0]);
}

#[test]
fn a_replay_that_has_ended_holds_no_module() {
    let fixture = on_cores(4);
    let words = fixture.zeros(16);
    let holders = Arc::strong_count(&fixture.module);
    let launches = Vec::from_iter((0..16).map(|index| ([words + 4 * index, 0], None)));
    for _ in 0..50 {
        replay(&fixture, "append", &launches).unwrap();
        assert_eq!(Arc::strong_count(&fixture.module), holders);
    }
}
