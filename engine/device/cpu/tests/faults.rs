//! How each kind of fault is reported, and that a fault ends every wait.

use super::*;
use crate::device::ErrorKind::{Assert, MemoryFault, Trap};

/// Runs the kernel with the arguments that `arguments` makes from the address of 256 bytes of
/// memory. Returns its stdout and stderr.
#[track_caller]
fn assert_dies(
    name: &str,
    arguments: fn(u64) -> Vec<u64>,
    kind: ErrorKind,
    says: &str,
) -> [String; 2] {
    let (cpu, stdout, stderr) = capturing(4);
    let fixture = open(&cpu);
    let error = fixture.run(name, 1, 8, &arguments(fixture.zeros(64))).unwrap_err();
    assert_eq!((error.kind, error.tag), (kind, Some(TAG)), "{error}");
    assert!(error.message.contains(says) && error.message.contains(name), "{error}");
    cpu.flush_output();
    [stdout.text(), stderr.text()]
}

#[test]
fn a_bad_address_is_a_memory_fault_and_loses_no_output() {
    let says = "memory fault at address 0x10,";
    let [stdout, _] = assert_dies("write_after_barrier", |_| vec![16], MemoryFault, says);
    assert_eq!(stdout, "last words\n");
    assert_dies("write_after_barrier", |_| vec![0xdead << 48], MemoryFault, "memory fault");
    assert_dies("print_text", |_| vec![16], MemoryFault, "memory fault");
}

#[test]
fn the_page_after_an_allocation_faults() {
    assert_dies("number", |memory| vec![memory + 256], MemoryFault, "memory fault");
}

#[test]
fn stack_overflow_is_a_memory_fault() {
    for name in ["recurse", "huge_frame"] {
        assert_dies(name, |memory| vec![memory], MemoryFault, "memory fault by stack overflow");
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
    assert_dies("divide", |memory| vec![memory, 0], Trap, "division by zero");
}

#[test]
fn a_failed_assertion_gives_its_expression_and_line() {
    let line = SOURCE.lines().position(|line| line.contains("assert(")).unwrap() + 1;
    let place = format!("/kernels.hip:{line}");
    let [stdout, stderr] = assert_dies("insist", |_| vec![5], Assert, &place);
    assert_eq!(stdout, "last words\n");
    assert!(stderr.starts_with(&place), "{stderr}");
    let ending = "thread (5, 0, 0): Assertion `threadIdx.x < limit` failed.\n";
    assert!(stderr.ends_with(ending), "{stderr}");
}

#[test]
fn a_fault_ends_every_wait_on_every_device_and_stays() {
    let cpu = capturing(4).0;
    let (first, second) = (open(&cpu), open(&cpu));
    let (flags, spinning, event) =
        (second.zeros(3), &second.stream, second.device.event().unwrap());
    second.start(spinning, "meet", &[flags, flags + 4]);
    second.device.record(&event, spinning).unwrap();
    second.start(spinning, "append", &[flags + 8, 1]);
    first.start(&first.stream, "trap", &[]);

    let fault = second.device.synchronize_event(&event).unwrap_err();
    assert_eq!(fault.kind, Trap);
    store(flags + 4, 1);
    for fixture in [&first, &second] {
        assert_eq!(fixture.device.synchronize().unwrap_err(), fault);
        assert_eq!(fixture.device.allocate(MemoryKind::Device, 1).unwrap_err(), fault);
        assert_eq!(fixture.run("append", 1, 1, &[flags + 8, 2]).unwrap_err(), fault);
    }
    assert_eq!(second.device.is_reached(&event).unwrap_err(), fault);
    assert_eq!(second.device.synchronize_stream(spinning).unwrap_err(), fault);
    assert_eq!(read(flags + 8, 1), [0]);
}

#[test]
fn a_fault_ends_a_grid_that_would_never_finish() {
    let shape = [[i32::MAX as u32, 65_535, 65_535], [64, 1, 1]];
    assert_eq!(on_cores(4).run_3d("trap", shape, &[]).unwrap_err().kind, Trap);
}
