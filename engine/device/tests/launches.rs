//! Tests of launches on every backend: indices, arguments, variables, refusals, faults and output.

use std::mem::ManuallyDrop;

use super::fixture::{Fixture, in_own_process, read, stdout_of};
use crate::device::{Backend, Device, Error, ErrorKind, MemoryKind, explain_abort};

/// A kernel that prints. It is not in `kernels.hip`, as some backends refuse a module that prints.
pub const CHATTER: &str = r#"#include <cstdio>
__global__ void chatter(int lines, const char *text) {
  for (int line = 0; line < lines; ++line)
    text ? std::printf("> %% %*d %s\n", 2, line, text) : printf(">\n");
}"#;

pub fn every_thread_runs_once_with_its_own_index(backend: &impl Backend) {
    let fixture = Fixture::new(backend, 0);
    let count = 7 * 5 * 3 * 4 * 3 * 2;
    let out = fixture.zeros(count);
    fixture.run_3d("number", [[7, 5, 3], [4, 3, 2]], &[out]).unwrap();
    assert_eq!(read(out, count), (1..=count as i32).collect::<Vec<_>>());
}

pub fn scalars_come_from_the_low_bytes_of_their_words(backend: &impl Backend) {
    let fixture = Fixture::new(backend, 0);
    let words = [1, 0xfe, 0xfffd, 1.5_f32.to_bits().into(), 2.25_f64.to_bits(), 6 << 32];
    assert_eq!(fixture.output("scalars", 1, 6, &words), [1, -2, -3, 3, 9, 6]);
}

pub fn barriers_order_shared_memory_in_blocks_of_any_shape(backend: &impl Backend) {
    let fixture = Fixture::new(backend, 0);
    let deepest = backend.devices()[0].max_threads_dim[2];
    for block in [[1, 1, 1], [5, 3, 2], [1, 7, 1], [1024, 1, 1], [1, 1, deepest]] {
        let size = block.iter().product::<u32>() as i32;
        let out = fixture.zeros(9 * size as usize);
        fixture.run_3d("rotate", [[9, 1, 1], block], &[out, 3]).unwrap();
        let expected: Vec<_> = (0..9 * size).map(|i| i / size * size + (i + 3) % size).collect();
        assert_eq!(read(out, expected.len()), expected, "{block:?}");
    }
}

pub fn each_load_of_a_module_has_its_own_variables(backend: &impl Backend) {
    let first = Fixture::new(backend, 0);
    let out = first.zeros(1);
    let count =
        |on: &Fixture<_>| on.run("count_calls", 1, 1, &[out]).map(|()| read(out, 1)[0]).unwrap();
    assert_eq!([count(&first), count(&first)], [111, 212]);
    for _ in 0..3 {
        assert_eq!(count(&Fixture::new(backend, 0)), 111);
    }
    assert_eq!(count(&first), 313);
}

pub fn a_refused_launch_leaves_the_device_usable(backend: &impl Backend) {
    let fixture = Fixture::new(backend, 0);
    let out = fixture.zeros(1);
    let blocks = [[0, 1, 1], [1, 1, 0], [1025, 1, 1], [32, 32, 2]].map(|block| [[1; 3], block]);
    for shape in blocks.into_iter().chain([[[0, 1, 1], [1; 3]]]) {
        let refusal = fixture.run_3d("number", shape, &[out]).unwrap_err();
        assert_eq!(refusal.kind, ErrorKind::InvalidLaunch, "{shape:?}: {refusal}");
    }
    fixture.run("number", 1, 1, &[out]).unwrap();
    assert_eq!(read(out, 1), [1]);
}

/// Asserts that the kernel `k(0)` fails with `kind`, whether the runtime returns that or aborts.
fn assert_dies(backend: &impl Backend, text: &str, kind: ErrorKind) {
    let output = in_own_process(&[], || {
        let fixture = ManuallyDrop::new(Fixture::compiling(backend, text));
        assert_eq!(fixture.run("k", 1, 1, &[0]).unwrap_err().kind, kind);
    });
    match explain_abort(&String::from_utf8_lossy(&output.stderr)) {
        Some(error) => assert_eq!(error.kind, kind),
        None => _ = stdout_of(output),
    }
}

pub fn a_null_write_is_a_memory_fault(backend: &impl Backend) {
    assert_dies(backend, "__global__ void k(int *p) { *p = 1; }", ErrorKind::MemoryFault);
}

pub fn a_failed_assertion_is_an_assert(backend: &impl Backend) {
    let text = "#include <cassert>\n__global__ void k(int n) { assert(n > 0); }";
    assert_dies(backend, text, ErrorKind::Assert);
}

/// Has each thread print `lines` lines that start with `>`, and end with `length` more letters.
pub fn chatter(
    fixture: &Fixture<impl Device>,
    [grid, block, lines, length]: [u32; 4],
) -> Result<(), Error> {
    let mut text = 0;
    if length > 0 {
        text = fixture.device.allocate(MemoryKind::Device, length as usize + 1)?;
        // SAFETY: no host memory is named.
        unsafe {
            fixture.device.fill(text, b"x", length as usize, None)?;
            fixture.device.fill(text + u64::from(length), b"\0", 1, None)?;
        }
        fixture.device.synchronize()?;
    }
    fixture.run("chatter", grid, block, &[lines.into(), text])?;
    fixture.device.confirm_output(&fixture.module)
}

pub fn printed(text: &str) -> usize {
    text.lines().filter(|line| line.starts_with('>')).count()
}

pub fn confirmed_output_arrives_though_the_process_then_dies(backend: &impl Backend) {
    let output = in_own_process(&[], || {
        // The printf buffer must still be able to grow after a kernel has run.
        Fixture::compiling(backend, "__global__ void k() {}").run("k", 1, 1, &[]).unwrap();
        chatter(&Fixture::compiling(backend, CHATTER), [400, 250, 3, 100]).unwrap();
        // SAFETY: `_exit` runs no code of ours. Unlike `exit`, it flushes nothing.
        unsafe { libc::_exit(0) };
    });
    assert_eq!(printed(&stdout_of(output)), 300_000);
}
