//! Tests that kernels' `printf` output arrives whole or is reported lost, when the buffer is small.

use super::{Fixture, any_driver, in_own_process, stdout_of};
use crate::device::tests::launches::{CHATTER, chatter, printed};
use crate::device::{Backend, Device, ErrorKind, Launch, Limit, Work};
use crate::target::BackendKind;

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_output_that_is_confirmed_is_whole() {
    let stdout = stdout_of(in_own_process(&[("HIPSCEN_PRINTF_BUFFER", "2MiB")], || {
        let driver = any_driver();
        let shapes = [(1, 1, 0), (1, 8, 5000), (1, 32, 20_000), (64, 8, 1)];
        let around_a_slot = [0, 20, 40, 150, 230, 260, 500].map(|length| (2, 128, length));
        for (grid, block, length) in shapes.into_iter().chain(around_a_slot) {
            // Each launch prints a few more lines, until the device reports lost output.
            let mut lines = 1 + 3000 / (grid * block * (1 + length / 150));
            while grid * block * lines < 50_000 {
                let verdict =
                    chatter(&Fixture::compiling(&driver, CHATTER), [grid, block, lines, length]);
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
        let verdict = chatter(&Fixture::compiling(&driver, CHATTER), [400, 250, 1, 100]);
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
        chatter(&Fixture::compiling(&driver, CHATTER), [1, 250, 1, 0]).unwrap();
        let verdict = chatter(&Fixture::compiling(&driver, CHATTER), [40, 250, 1, 0]);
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
        let fixture = Fixture::compiling(&driver, CHATTER);
        let launch = Launch { block: [250, 1, 1], ..Launch::single(&[1, 0], 0) };
        let node = fixture.node(Work::Launch(&fixture.functions["chatter"], launch), &[]);
        let graph = fixture.graph(&[node]).unwrap();
        let verdict_after = |replays| {
            (0..replays).for_each(|_| fixture.replay(&graph));
            fixture.device.synchronize().unwrap();
            fixture.device.confirm_output(&fixture.module).err().map(|error| error.kind)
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
