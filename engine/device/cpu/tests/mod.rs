//! What is particular to the CPU device, tested with real kernels. `device/tests` has the rest.

mod faults;
mod graphs;
mod language;
mod memory;
mod streams;

use std::io::{self, Write};
use std::sync::{Arc, LazyLock, Mutex};

use super::Cpu;
use super::runtime::{CpuDevice, Stream};
use super::threads::PhysicalCpu;
use crate::device::tests::fixture::{Fixture, TAG, compile, read, store};
use crate::device::{Address, Backend, Device, Error, ErrorKind, Launch, MemoryKind, StreamKind};
use crate::module::Image;

const SOURCE: &str = concat!(include_str!("../../tests/kernels.hip"), include_str!("kernels.hip"));

static IMAGE: LazyLock<Image> = LazyLock::new(|| compile(&Cpu::new(), SOURCE, |_| ()));

#[derive(Clone, Default)]
struct Captured(Arc<Mutex<Vec<u8>>>);

impl Captured {
    fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A CPU device with this many cores, and what it writes to stdout and to stderr.
fn capturing(cores: usize) -> (Cpu, Captured, Captured) {
    let (stdout, stderr) = (Captured::default(), Captured::default());
    let physical = PhysicalCpu::new(Box::new(stdout.clone()), Box::new(stderr.clone()));
    (Cpu::on(PhysicalCpu { cores, ..physical }), stdout, stderr)
}

fn open(cpu: &Cpu) -> Fixture<CpuDevice> {
    Fixture::loading(&IMAGE, cpu.open(0).unwrap())
}

fn on_cores(cores: usize) -> Fixture<CpuDevice> {
    open(&capturing(cores).0)
}
