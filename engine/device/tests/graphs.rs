//! Tests of graphs, for every backend: their order, their copies and fills, and what is refused.

use super::fixture::{Fixture, load, store};
use super::memory::{BYTES, KINDS, ROWS, copied_by_rows};
use super::second_ordinal;
use crate::device::{
    Address, Backend, Device, ErrorKind, Launch, MemoryKind, Place, Rows, Transfer, Work,
};

pub fn replays_keep_their_edges_and_their_place_in_the_stream(backend: &impl Backend) {
    let (first, second) = (Fixture::new(backend, 0), Fixture::new(backend, 0));
    let [digits, total] = first.words();
    let ([one, two, three], total) = ([1, 2, 3].map(|digit| [digits, digit]), [total]);
    // An edge goes from a fork (node 1) straight to a join (node 3), which HIP 6 can lose.
    let nodes = [
        first.kernel("count", &total, &[]),
        second.kernel("append", &one, &[]),
        second.kernel("count", &total, &[1]),
        first.kernel("append", &two, &[0, 1]),
        first.node(Work::Nothing, &[3]),
        second.kernel("append", &three, &[4]),
    ];
    let graph = first.graph(&nodes).unwrap();
    first.device.synchronize().unwrap();
    assert_eq!(load(digits), 0);
    first.start(&first.stream, "append", &[digits, 7]);
    first.replay(&graph);
    first.replay(&graph);
    first.start(&first.stream, "append", &[digits, 8]);
    first.wait();
    assert_eq!([digits, total[0]].map(load), [71_231_238, 4]);
}

fn kernels_meet(backend: &impl Backend, ordinals: [usize; 2]) {
    let [first, second] = ordinals.map(|ordinal| Fixture::new(backend, ordinal));
    let [a, b] = first.words();
    let (there, back) = ([a, b], [b, a]);
    let nodes = [
        first.node(Work::Nothing, &[]),
        first.kernel("meet", &there, &[0]),
        second.kernel("meet", &back, &[0]),
    ];
    let graph = first.graph(&nodes).unwrap();
    for _ in 0..3 {
        there.into_iter().for_each(|flag| store(flag, 0));
        first.replay(&graph);
        first.wait();
        assert_eq!(there.map(load), [1, 1]);
    }
}

pub fn independent_nodes_run_at_once(backend: &impl Backend) {
    kernels_meet(backend, [0, 0]);
}

pub fn two_devices_share_a_graph_or_refuse_to(backend: &impl Backend) {
    if backend.graphs_span_devices() {
        kernels_meet(backend, [0, second_ordinal(backend)]);
    } else {
        let [first, second] = [0, 1].map(|ordinal| Fixture::new(backend, ordinal));
        let refusal = first.graph(&[second.node(Work::Nothing, &[])]).err().unwrap();
        assert_eq!((refusal.node, refusal.error.kind), (Some(0), ErrorKind::Lacking));
    }
}

pub fn copy_nodes_read_and_write_when_they_run(backend: &impl Backend) {
    let fixture = Fixture::new(backend, 0);
    let mut pageable = [[0u8; BYTES]; 4];
    let [input, output, near, far] = pageable.each_mut().map(|it| it.as_mut_ptr() as Address);
    let allocate = |(place, kind)| (place, fixture.device.allocate(kind, BYTES).unwrap());
    let places = |pageable| {
        let [pinned, own, managed] = KINDS.map(allocate);
        [(Place::Host, pageable), pinned, own, managed]
    };
    let (sources, targets) = (places(near), places(far));
    let staging = allocate((Place::Device(0), MemoryKind::Device));
    let copy = |from, to| Work::Copy(Transfer { from, to, bytes: BYTES }, None);
    let pairs = sources.into_iter().flat_map(|from| targets.map(|to| (from, to)));
    for (from, to) in pairs.filter(|(from, to)| (from.0, to.0) != (Place::Host, Place::Host)) {
        for rows in [None, Some(ROWS)] {
            let chain = [
                Work::Fill { address: staging.1, pattern: &[0xee], count: BYTES },
                copy(staging, to),
                copy((Place::Host, input), staging),
                copy(staging, from),
                Work::Copy(Transfer { from, to, bytes: rows.map_or(BYTES, |_| 5) }, rows),
                copy(to, staging),
                copy(staging, (Place::Host, output)),
            ];
            let link =
                |(index, work): (usize, _)| fixture.node(work, index.checked_sub(1).as_slice());
            let graph = fixture.graph(&Vec::from_iter(chain.into_iter().enumerate().map(link)));
            let graph = graph.unwrap_or_else(|why| panic!("{from:?} to {to:?}, {rows:?}: {why:?}"));
            for first in [1, 101] {
                let sent: [u8; BYTES] = std::array::from_fn(|index| first + index as u8);
                let expected = rows.map_or(sent, |_| copied_by_rows(sent));
                // SAFETY: both are arrays of `pageable`, and the device is idle at each access.
                let received = unsafe {
                    (input as *mut [u8; BYTES]).write(sent);
                    fixture.replay(&graph);
                    fixture.wait();
                    (output as *const [u8; BYTES]).read()
                };
                assert_eq!(received, expected, "{from:?} to {to:?}, {rows:?}");
            }
        }
    }
}

pub fn fill_nodes_repeat_each_size_of_pattern(backend: &impl Backend) {
    let fixture = Fixture::new(backend, 0);
    let out: [_; 4] = fixture.words();
    let staging = (Place::Device(0), fixture.device.allocate(MemoryKind::Device, 16).unwrap());
    for (place, kind) in KINDS {
        let start = fixture.device.allocate(kind, 16).unwrap();
        let fill = |offset, pattern, count| Work::Fill { address: start + offset, pattern, count };
        let copy = |from, to, bytes| Work::Copy(Transfer { from, to, bytes }, None);
        let nodes = [
            fixture.node(fill(0, &[1, 2, 3, 0x84], 4), &[]),
            fixture.node(fill(2, &[5, 6], 2), &[0]),
            fixture.node(fill(9, &[7], 3), &[0]),
            fixture.node(fill(0, &[8], 0), &[1, 2]),
            fixture.node(copy(staging, (place, start), 0), &[3]),
            fixture.node(copy((place, start), staging, 16), &[4]),
            fixture.node(copy(staging, (Place::Host, out[0]), 16), &[5]),
        ];
        let graph = fixture.graph(&nodes).unwrap();
        out.into_iter().for_each(|word| store(word, 0));
        fixture.replay(&graph);
        fixture.wait();
        assert_eq!(out.map(load), [0x0605_0201, 0x8403_0605, 0x0707_0701, 0x8403_0201], "{kind:?}");
    }
}

pub fn a_refused_graph_names_its_node(backend: &impl Backend) {
    let fixture = Fixture::new(backend, 0);
    let total: [_; 1] = fixture.words();
    let small = [(); 2]
        .map(|()| (Place::Device(0), fixture.device.allocate(MemoryKind::Device, 64).unwrap()));
    let shaped = |grid, block| {
        let launch = Launch { grid, block, ..Launch::single(&total, 0) };
        Work::Launch(&fixture.functions["count"], launch)
    };
    let rows = Rows { count: 2, from_pitch: 4, to_pitch: 4 };
    let too_wide = Work::Copy(Transfer { from: small[0], to: small[1], bytes: 8 }, Some(rows));
    let odd_pattern = Work::Fill { address: total[0], pattern: &[0; 3], count: 1 };
    for (work, after, kind) in [
        (shaped([0, 1, 1], [1; 3]), &[0][..], ErrorKind::InvalidLaunch),
        (shaped([1; 3], [1025, 1, 1]), &[0], ErrorKind::InvalidLaunch),
        (shaped([1; 3], [64, 64, 1]), &[0], ErrorKind::InvalidLaunch),
        (too_wide, &[0], ErrorKind::InvalidValue),
        (odd_pattern, &[], ErrorKind::InvalidValue),
        (Work::Nothing, &[0, 0], ErrorKind::Other),
        (Work::Nothing, &[1], ErrorKind::Other),
        (Work::Nothing, &[9], ErrorKind::Other),
    ] {
        let nodes = [fixture.kernel("count", &total, &[]), fixture.node(work, after)];
        let refusal = fixture.graph(&nodes).err().unwrap();
        assert_eq!((refusal.node, refusal.error.kind), (Some(1), kind), "{refusal}");
    }
    let empty = fixture.graph(&[]).unwrap();
    fixture.replay(&empty);
    fixture.wait();
    assert_eq!(load(total[0]), 0);
}

pub fn ten_thousand_nodes_each_run_once(backend: &impl Backend) {
    let fixture = Fixture::new(backend, 0);
    for width in [1, 8, 10_000] {
        let total: [_; 1] = fixture.words();
        let node =
            |index: usize| fixture.kernel("count", &total, index.checked_sub(width).as_slice());
        let graph = fixture.graph(&Vec::from_iter((0..10_000).map(node))).unwrap();
        fixture.replay(&graph);
        fixture.replay(&graph);
        fixture.wait();
        assert_eq!(load(total[0]), 20_000, "{width} wide");
    }
}
