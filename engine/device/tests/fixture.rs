//! What the tests of every backend share: a device with kernels loaded, and a process to run in.

use std::collections::HashMap;
use std::process::{Command, Output};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::device::{
    Address, Backend, Device, Error, GraphError, GraphNode, Launch, MemoryKind, StreamKind, Work,
};
use crate::module::testing::request;
use crate::module::{Image, Request, kernel_names};

/// The tag (the number by which an error names its launch) of the launches that a fixture builds.
pub const TAG: usize = 7;

/// Compiles all of the kernels in `text` for the backend's first device.
pub fn compile(backend: &impl Backend, text: &str, change: impl FnOnce(&mut Request)) -> Image {
    let (kernels, target) = (kernel_names(text), backend.devices()[0].target.clone());
    let mut request = Request { kernels, target, ..request("/kernels.hip", text, &[]) };
    change(&mut request);
    backend.compiler().unwrap().compile(&request).unwrap_or_else(|error| panic!("{error}")).0
}

/// A logical device with a module and a stream. On a GPU, loading a function or allocating may wait
/// for running kernels, so a test makes its fixtures and memory before it starts one that spins.
pub struct Fixture<D: Device> {
    pub stream: D::Stream,
    pub functions: HashMap<String, D::Function>,
    pub module: D::Module,
    pub device: D,
}

impl<D: Device> Fixture<D> {
    /// Loads `kernels.hip`, compiled once: each test has its own process, and so only one backend.
    pub fn new(backend: &impl Backend<Device = D>, ordinal: usize) -> Self {
        static IMAGE: OnceLock<Image> = OnceLock::new();
        let image = IMAGE.get_or_init(|| compile(backend, include_str!("kernels.hip"), |_| ()));
        Self::loading(image, backend.open(ordinal).unwrap())
    }

    pub fn compiling(backend: &impl Backend<Device = D>, text: &str) -> Self {
        Self::loading(&compile(backend, text, |_| ()), backend.open(0).unwrap())
    }

    pub fn loading(image: &Image, device: D) -> Self {
        let module = device.load(image).unwrap();
        let functions = (image.kernels.iter())
            .map(|kernel| (kernel.name.clone(), device.function(&module, kernel).unwrap()))
            .collect();
        Self { stream: device.stream(StreamKind::NonBlocking).unwrap(), functions, module, device }
    }

    /// Allocates zeroed words of pinned memory, which is coherent if the backend has that choice.
    pub fn zeros(&self, count: usize) -> Address {
        let allocate = |coherent| self.device.allocate(MemoryKind::Pinned { coherent }, 4 * count);
        let start = allocate(Some(true)).or_else(|_| allocate(None)).unwrap();
        (0..count as u64).for_each(|index| store(start + 4 * index, 0));
        start
    }

    /// As `zeros`, but returns the address of each word.
    pub fn words<const N: usize>(&self) -> [Address; N] {
        let start = self.zeros(N);
        std::array::from_fn(|index| start + 4 * index as u64)
    }

    pub fn launch(&self, stream: &D::Stream, name: &str, launch: Launch) -> Result<(), Error> {
        // SAFETY: each test passes what its kernel takes, and keeps the fixture until it has ended.
        unsafe { self.device.launch(&self.functions[name], &launch, stream) }
    }

    /// Queues a launch of one thread.
    pub fn start(&self, stream: &D::Stream, name: &str, arguments: &[u64]) {
        self.launch(stream, name, Launch::single(arguments, TAG)).unwrap();
    }

    /// Launches a kernel, and waits for the whole device.
    pub fn run_3d(&self, name: &str, shape: [[u32; 3]; 2], arguments: &[u64]) -> Result<(), Error> {
        let [grid, block] = shape;
        self.launch(&self.stream, name, Launch { grid, block, ..Launch::single(arguments, TAG) })?;
        self.device.synchronize()
    }

    pub fn run(&self, name: &str, grid: u32, block: u32, arguments: &[u64]) -> Result<(), Error> {
        self.run_3d(name, [[grid, 1, 1], [block, 1, 1]], arguments)
    }

    /// Runs one block, with `count` zeroed words as its first argument, and returns those words.
    pub fn output(&self, name: &str, block: u32, count: usize, rest: &[u64]) -> Vec<i32> {
        let out = self.zeros(count);
        self.run(name, 1, block, &[&[out], rest].concat()).unwrap();
        read(out, count)
    }

    pub fn node<'a>(&'a self, work: Work<'a, D>, after: &[usize]) -> GraphNode<'a, D> {
        GraphNode { device: &self.device, work, after: after.into() }
    }

    pub fn kernel<'a>(
        &'a self,
        name: &str,
        arguments: &'a [u64],
        after: &[usize],
    ) -> GraphNode<'a, D> {
        self.node(Work::Launch(&self.functions[name], Launch::single(arguments, TAG)), after)
    }

    pub fn graph(&self, nodes: &[GraphNode<D>]) -> Result<D::Graph, GraphError> {
        // SAFETY: each test passes what its kernels take.
        unsafe { self.device.graph(nodes) }
    }

    pub fn replay(&self, graph: &D::Graph) {
        // SAFETY: each test keeps what its nodes name until it has waited for the stream.
        unsafe { self.device.replay(graph, &self.stream) }.unwrap();
    }

    pub fn wait(&self) {
        self.device.synchronize_stream(&self.stream).unwrap();
    }
}

pub fn load(word: Address) -> u32 {
    // SAFETY: tests pass only aligned words of pinned memory that they have allocated.
    unsafe { (word as *const u32).read_volatile() }
}

pub fn store(word: Address, value: u32) {
    // SAFETY: tests pass only aligned words of pinned memory that they have allocated.
    unsafe { (word as *mut u32).write_volatile(value) }
}

pub fn read(start: Address, count: usize) -> Vec<i32> {
    (0..count as u64).map(|index| load(start + 4 * index).cast_signed()).collect()
}

/// Runs the calling test again in a child process, where this call runs `body` and exits. That
/// isolates output, faults, limits and the environment, which are process-wide. Calls may nest.
pub fn in_own_process(environment: &[(&str, &str)], body: impl FnOnce()) -> Output {
    const DEPTH: &str = "HIPSCEN_TEST_DEPTH";
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let depth: usize = std::env::var(DEPTH).map_or(0, |depth| depth.parse().unwrap());
    if CALLS.fetch_add(1, Ordering::Relaxed) < depth {
        body();
        std::process::exit(0);
    }
    Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .args(["--include-ignored", "--nocapture", "--quiet"])
        .env(DEPTH, (depth + 1).to_string())
        .envs(environment.iter().copied())
        .output()
        .unwrap()
}

/// Returns what a child process printed. Panics unless the child ran its test and passed.
#[track_caller]
pub fn stdout_of(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let stdout = String::from_utf8(output.stdout).unwrap();
    assert!(stdout.contains("running 1 test"), "the child ran no test");
    stdout
}
