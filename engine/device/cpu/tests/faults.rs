use super::*;
use crate::device::ErrorKind::{self, Assert, MemoryFault, Trap};

#[track_caller]
fn assert_dies(
    name: &str,
    arguments: impl Fn(&Rig) -> Vec<u64>,
    kind: ErrorKind,
    says: &str,
) -> Rig {
    let rig = Rig::new();
    let error = rig.run(name, 1, 8, &arguments(&rig)).unwrap_err();
    assert_eq!((error.kind, error.tag), (kind, Some(TAG)), "{error}");
    assert!(error.message.contains(says) && error.message.contains(name), "{error}");
    rig.cpu.flush_output();
    rig
}

#[test]
fn a_bad_address_is_a_memory_fault_and_loses_no_output() {
    let says = "memory fault at address 0x10,";
    let rig = assert_dies("write_after_barrier", |_| vec![16], MemoryFault, says);
    assert_eq!(rig.stdout.text(), "last words\n");
    assert_dies("write_after_barrier", |_| vec![0xdead << 48], MemoryFault, "memory fault");
    assert_dies("print_text", |_| vec![16], MemoryFault, "memory fault");
}

#[test]
fn the_page_after_an_allocation_faults() {
    assert_dies("number", |rig| vec![rig.words(64) + 256], MemoryFault, "memory fault");
}

#[test]
fn stack_overflow_is_a_memory_fault() {
    for name in ["recurse", "huge_frame"] {
        assert_dies(name, |rig| vec![rig.words(1)], MemoryFault, "memory fault by stack overflow");
    }
}

#[test]
fn traps_and_aborts_are_traps() {
    assert_dies("trap", |_| vec![], Trap, "trap or illegal instruction");
    assert_dies("give_up", |_| vec![], Trap, "abort");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn division_by_zero_is_a_trap() {
    assert_dies("divide", |rig| vec![rig.words(1), 0], Trap, "division by zero");
}

#[test]
fn a_failed_assertion_gives_its_expression_and_line() {
    let line = SOURCE.lines().position(|line| line.contains("assert(")).unwrap() + 1;
    let place = format!("/kernels.hip:{line}");
    let rig = assert_dies("insist", |_| vec![5], Assert, &place);
    assert_eq!(rig.stdout.text(), "last words\n");
    let told = rig.stderr.text();
    assert!(told.starts_with(&place), "{told}");
    assert!(
        told.ends_with("thread (5, 0, 0): Assertion `threadIdx.x < limit` failed.\n"),
        "{told}"
    );
}

#[test]
fn a_fault_ends_every_wait_on_every_device_and_stays() {
    let first = Rig::new();
    let second = first.sibling();
    let (flags, spinning) = (second.words(3), second.stream());
    let (event, stream) = (second.device.event().unwrap(), first.stream());
    second.start(&spinning, "meet", &[flags, flags + 4]);
    second.device.record(&event, &spinning).unwrap();
    second.start(&spinning, "append", &[flags + 8, 1]);
    first.start(&stream, "trap", &[]);

    let fault = second.device.synchronize_event(&event).unwrap_err();
    assert_eq!(fault.kind, Trap);
    store(flags + 4, 1);
    for rig in [&first, &second] {
        assert_eq!(rig.device.synchronize().unwrap_err(), fault);
        assert_eq!(rig.device.allocate(MemoryKind::Device, 1).unwrap_err(), fault);
        assert_eq!(rig.run("append", 1, 1, &[flags + 8, 2]).unwrap_err(), fault);
    }
    assert_eq!(second.device.is_reached(&event).unwrap_err(), fault);
    assert_eq!(second.device.synchronize_stream(&spinning).unwrap_err(), fault);
    assert_eq!(read(flags + 8, 1), [0]);
}

#[test]
fn a_fault_ends_a_grid_that_would_never_finish() {
    let rig = Rig::new();
    rig.launch(&Stream::Null, "trap", ([i32::MAX as u32, 65_535, 65_535], [64, 1, 1]), &[])
        .unwrap();
    assert_eq!(rig.device.synchronize().unwrap_err().kind, Trap);
}
