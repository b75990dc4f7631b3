//! Real kernels, compiled by the system's compiler and run on the device.

mod faults;
mod graphs;
mod language;
mod memory;
mod streams;

use std::io::{self, Write};
use std::sync::{Arc, LazyLock, Mutex};

use super::runtime::{Cpu, CpuDevice, Module, Stream};
use super::threads::Machine;
use crate::device::{Address, Backend, Device, Error, Launch, MemoryKind, StreamKind};
use crate::module::{Image, Request, Source, kernel_names};
use crate::target::Target;

const SOURCE: &str = include_str!("kernels.hip");
const TAG: usize = 7;

static IMAGE: LazyLock<Image> = LazyLock::new(|| compile(SOURCE, &[]));

fn compile(text: &str, options: &[&str]) -> Image {
    let request = Request {
        source: Source { text: text.to_owned(), path: "/kernels.hip".into(), first_line: 1 },
        include_dirs: Vec::new(),
        defines: Vec::new(),
        options: options.iter().map(|&option| option.to_owned()).collect(),
        kernels: kernel_names(text),
        target: Target::cpu(64),
        assembly: false,
        variables: Vec::new(),
        skip_includes: Vec::new(),
        profiling: Default::default(),
        sanitize: false,
    };
    let compiled = Cpu::new().compiler().unwrap().compile(&request);
    compiled.unwrap_or_else(|error| panic!("{error}")).0
}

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

/// A logical device with the test kernels loaded.
struct Rig {
    cpu: Arc<Cpu>,
    device: CpuDevice,
    module: Arc<Module>,
    stdout: Captured,
    stderr: Captured,
}

impl Rig {
    fn new() -> Self {
        Self::with_cores(4)
    }

    fn with_cores(cores: usize) -> Self {
        let (stdout, stderr) = (Captured::default(), Captured::default());
        let machine = Machine::new(Box::new(stdout.clone()), Box::new(stderr.clone()));
        Self::open(Arc::new(Cpu::on(Machine { cores, ..machine })), stdout, stderr)
    }

    fn open(cpu: Arc<Cpu>, stdout: Captured, stderr: Captured) -> Self {
        let device = cpu.open(0).unwrap();
        let module = device.load(&IMAGE).unwrap();
        Self { cpu, device, module, stdout, stderr }
    }

    fn sibling(&self) -> Self {
        Self::open(self.cpu.clone(), self.stdout.clone(), self.stderr.clone())
    }

    fn stream(&self) -> Stream {
        self.device.stream(StreamKind::NonBlocking).unwrap()
    }

    /// Pinned, zeroed words.
    fn words(&self, count: usize) -> Address {
        let address = self.device.allocate(MemoryKind::PINNED, count * 4).unwrap();
        (0..count as u64).for_each(|index| store(address + 4 * index, 0));
        address
    }

    fn launch(
        &self,
        stream: &Stream,
        name: &str,
        (grid, block): ([u32; 3], [u32; 3]),
        arguments: &[u64],
    ) -> Result<(), Error> {
        let kernel = IMAGE.kernels.iter().find(|kernel| kernel.name == name).unwrap();
        let function = self.device.function(&self.module, kernel)?;
        let launch =
            Launch { grid, block, shared_bytes: 0, cooperative: false, arguments, tag: TAG };
        // SAFETY: each test passes what its kernel takes.
        unsafe { self.device.launch(&function, &launch, stream) }
    }

    /// Queues one thread.
    fn start(&self, stream: &Stream, name: &str, arguments: &[u64]) {
        self.launch(stream, name, ([1; 3], [1; 3]), arguments).unwrap();
    }

    fn run(&self, name: &str, grid: u32, block: u32, arguments: &[u64]) -> Result<(), Error> {
        self.launch(&Stream::Null, name, ([grid, 1, 1], [block, 1, 1]), arguments)?;
        self.device.synchronize()
    }
}

fn read(address: Address, count: usize) -> Vec<i32> {
    // SAFETY: tests read only words that they have allocated.
    (0..count).map(|index| unsafe { (address as *const i32).add(index).read_volatile() }).collect()
}

fn store(address: Address, value: i32) {
    // SAFETY: tests write only words that they have allocated.
    unsafe { (address as *mut i32).write_volatile(value) }
}
