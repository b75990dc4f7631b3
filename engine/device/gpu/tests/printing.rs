//! printf on a real GPU.

use super::{Loaded, any_driver, in_own_process, stdout_of};
use crate::device::{
    Backend, Device, Error, ErrorKind, GraphNode, Launch, Limit, MemoryKind, StreamKind, Work,
};
use crate::target::BackendKind;

/// Has each thread print `lines` lines that start with `>`, with a text of `length` if not zero.
fn chatter(loaded: &Loaded, [grid, block, lines, length]: [u32; 4]) -> Result<(), Error> {
    let mut text = 0;
    if length > 0 {
        text = loaded.gpu.allocate(MemoryKind::Device, length as usize + 1)?;
        // SAFETY: no host memory is named.
        unsafe {
            loaded.gpu.fill(text, b"x", length as usize, None)?;
            loaded.gpu.fill(text + u64::from(length), b"\0", 1, None)?;
        }
        loaded.gpu.synchronize()?;
    }
    loaded.run(grid, block, &[lines.into(), text])?;
    loaded.gpu.confirm_output(&loaded.module)
}

fn printed(text: &str) -> usize {
    text.lines().filter(|line| line.starts_with('>')).count()
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_every_line_arrives_though_the_process_then_dies() {
    let output = in_own_process(&[], || {
        let driver = any_driver();
        Loaded::new(&driver, "bounded").run(1, 1, &[]).unwrap();
        chatter(&Loaded::new(&driver, "chatter"), [400, 250, 3, 100]).unwrap();
        // SAFETY: it ends the process, and unlike `exit` flushes nothing.
        unsafe { libc::_exit(0) };
    });
    assert_eq!(printed(&stdout_of(output)), 300_000);
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_output_that_is_confirmed_is_whole() {
    let stdout = stdout_of(in_own_process(&[("HIPSCEN_PRINTF_BUFFER", "2MiB")], || {
        let driver = any_driver();
        let shapes = [(1, 1, 0), (1, 8, 5000), (1, 32, 20_000), (64, 8, 1)];
        let around_a_slot = [0, 20, 40, 150, 230, 260, 500].map(|length| (2, 128, length));
        for (grid, block, length) in shapes.into_iter().chain(around_a_slot) {
            // Each size is a little more than the last, up to the first that is not confirmed.
            let mut lines = 1 + 3000 / (grid * block * (1 + length / 150));
            while grid * block * lines < 50_000 {
                let verdict =
                    chatter(&Loaded::new(&driver, "chatter"), [grid, block, lines, length]);
                driver.flush_output();
                if let Err(error) = verdict {
                    assert_eq!(error.kind, ErrorKind::OutputLost);
                    println!("# lost");
                    break;
                }
                println!("# {}", grid * block * lines);
                lines += 1 + lines / 8;
            }
        }
    }));
    let (mut arrived, mut confirmed) = (0, 0);
    for line in stdout.lines() {
        arrived += printed(line);
        let Some((_, verdict)) = line.split_once("# ") else { continue };
        if let Ok(expected) = verdict.parse::<usize>() {
            assert_eq!(arrived, expected);
            confirmed += 1;
        }
        arrived = 0;
    }
    assert!(confirmed >= 11);
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_a_flood_arrives_whole_or_is_reported() {
    let stdout = stdout_of(in_own_process(&[("HIPSCEN_PRINTF_BUFFER", "1MiB")], || {
        let driver = any_driver();
        let verdict = chatter(&Loaded::new(&driver, "chatter"), [400, 250, 1, 100]);
        driver.flush_output();
        println!("{:?}", verdict.map_err(|error| error.kind));
    }));
    assert!(printed(&stdout) == 100_000 || stdout.ends_with("Err(OutputLost)\n"));
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_a_limit_on_the_buffer_is_what_output_is_held_to() {
    let stdout = stdout_of(in_own_process(&[], || {
        let driver = any_driver();
        driver.open(0).unwrap().set_limit(Limit::PrintfBuffer, 1 << 20).unwrap();
        chatter(&Loaded::new(&driver, "chatter"), [1, 250, 1, 0]).unwrap();
        let verdict = chatter(&Loaded::new(&driver, "chatter"), [40, 250, 1, 0]);
        let expected =
            (driver.runtime().backend == BackendKind::Cuda).then_some(ErrorKind::OutputLost);
        assert_eq!(verdict.err().map(|error| error.kind), expected);
    }));
    assert!(printed(&stdout) > 250);
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_every_replay_of_a_graph_counts_against_the_buffer() {
    let stdout = stdout_of(in_own_process(&[("HIPSCEN_PRINTF_BUFFER", "1MiB")], || {
        let driver = any_driver();
        let Loaded { function, module, gpu } = &Loaded::new(&driver, "chatter");
        let stream = gpu.stream(StreamKind::NonBlocking).unwrap();
        let launch = Launch {
            grid: [1; 3],
            block: [250, 1, 1],
            shared_bytes: 0,
            cooperative: false,
            arguments: &[1, 0],
            tag: 0,
        };
        let node = GraphNode { device: gpu, work: Work::Launch(function, launch), after: vec![] };
        // SAFETY: these are the kernel's arguments.
        let graph = unsafe { gpu.graph(&[node]) }.unwrap();
        let verdict_after = |replays| {
            // SAFETY: the graph names no memory, and is waited for.
            (0..replays).for_each(|_| unsafe { gpu.replay(&graph, &stream) }.unwrap());
            gpu.synchronize().unwrap();
            gpu.confirm_output(module).err().map(|error| error.kind)
        };
        assert_eq!(verdict_after(3), None);
        driver.flush_output();
        println!("# confirmed");
        let expected =
            (driver.runtime().backend == BackendKind::Cuda).then_some(ErrorKind::OutputLost);
        assert_eq!(verdict_after(20), expected);
    }));
    assert_eq!(printed(stdout.split_once("# confirmed").unwrap().0), 750);
}
