use super::*;
use crate::device::cpu::runtime::Function;
use crate::device::{ErrorKind, GraphNode, Work};

fn function(rig: &Rig, name: &str) -> Function {
    let kernel = IMAGE.kernels.iter().find(|kernel| kernel.name == name).unwrap();
    rig.device.function(&rig.module, kernel).unwrap()
}

/// Replays one-thread launches, each tagged with its index, and waits for them.
fn replay(rig: &Rig, launches: &[(&Function, [u64; 2], Option<usize>)]) -> Result<(), Error> {
    let nodes = launches.iter().enumerate().map(|(tag, (function, arguments, after))| {
        let arguments = &arguments[..function.code.argument_words];
        let work = Work::Launch(
            *function,
            Launch {
                grid: [1; 3],
                block: [1; 3],
                shared_bytes: 0,
                cooperative: false,
                arguments,
                tag,
            },
        );
        GraphNode { device: &rig.device, work, after: Vec::from_iter(*after) }
    });
    // SAFETY: each test passes what its kernels take.
    unsafe {
        let graph = rig.device.graph(&Vec::from_iter(nodes)).unwrap();
        rig.device.replay(&graph, &rig.stream())?;
    }
    rig.device.synchronize()
}

#[test]
fn a_ring_of_nodes_that_wait_for_each_other_finishes_on_one_core() {
    let rig = Rig::with_cores(1);
    let (meet, flags) = (function(&rig, "meet"), rig.words(8));
    let flag = |index: u64| flags + 4 * (index % 8);
    let ring = Vec::from_iter((0..8).map(|index| (&meet, [flag(index), flag(index + 1)], None)));
    replay(&rig, &ring).unwrap();
    assert_eq!(read(flags, 8), [1; 8]);
}

#[test]
fn a_fault_has_its_nodes_tag_and_holds_back_what_follows() {
    let rig = Rig::new();
    let (append, words) = (function(&rig, "append"), rig.words(2));
    let launches =
        [(&append, [words, 1], None), (&append, [16, 2], None), (&append, [words + 4, 3], Some(1))];
    let error = replay(&rig, &launches).unwrap_err();
    assert_eq!((error.kind, error.tag), (ErrorKind::MemoryFault, Some(1)), "{error}");
    assert_eq!(read(words + 4, 1), [0]);
}

#[test]
fn a_replay_that_has_ended_holds_no_module() {
    let rig = Rig::new();
    let (append, words) = (function(&rig, "append"), rig.words(16));
    let holders = Arc::strong_count(&rig.module);
    let launches = Vec::from_iter((0..16).map(|index| (&append, [words + 4 * index, 0], None)));
    for _ in 0..50 {
        replay(&rig, &launches).unwrap();
        assert_eq!(Arc::strong_count(&rig.module), holders);
    }
}
