//! A logical device with the test kernels loaded.

use crate::device::{
    Address, Backend, Device, GraphError, GraphNode, Launch, MemoryKind, StreamKind, Work,
};
use crate::module::{Request, Source};

const KERNELS: [&str; 3] = ["append", "count", "meet"];

pub struct Rig<D: Device> {
    pub stream: D::Stream,
    functions: [D::Function; 3],
    _module: D::Module,
    pub device: D,
}

impl<D: Device> Rig<D> {
    pub fn new(backend: &impl Backend<Device = D>, ordinal: usize) -> Self {
        let text = include_str!("kernels.hip").into();
        let request = Request {
            source: Source { text, path: "/kernels.hip".into(), first_line: 1 },
            include_dirs: Vec::new(),
            defines: Vec::new(),
            options: Vec::new(),
            variables: Vec::new(),
            skip_includes: Vec::new(),
            kernels: KERNELS.map(String::from).into(),
            target: backend.devices()[ordinal].target.clone(),
            assembly: false,
            profiling: Default::default(),
            sanitize: false,
        };
        let (image, _) = backend.compiler().unwrap().compile(&request).unwrap();
        let device = backend.open(ordinal).unwrap();
        let module = device.load(&image).unwrap();
        let functions = KERNELS.map(|name| {
            let kernel = image.kernels.iter().find(|kernel| kernel.name == name).unwrap();
            device.function(&module, kernel).unwrap()
        });
        let stream = device.stream(StreamKind::NonBlocking).unwrap();
        Self { stream, functions, _module: module, device }
    }

    /// The addresses of pinned, zeroed words.
    pub fn words<const N: usize>(&self) -> [Address; N] {
        let start =
            self.device.allocate(MemoryKind::Pinned { coherent: Some(true) }, 4 * N).unwrap();
        let words = std::array::from_fn(|index| start + 4 * index as u64);
        words.into_iter().for_each(|word| store(word, 0));
        words
    }

    pub fn function(&self, name: &str) -> &D::Function {
        &self.functions[KERNELS.iter().position(|&kernel| kernel == name).unwrap()]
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
        self.node(Work::Launch(self.function(name), one_thread(arguments)), after)
    }

    pub fn graph(&self, nodes: &[GraphNode<D>]) -> Result<D::Graph, GraphError> {
        // SAFETY: each test passes what its kernels take.
        unsafe { self.device.graph(nodes) }
    }

    pub fn replay(&self, graph: &D::Graph) {
        // SAFETY: each test keeps what its nodes name until it has waited for the stream.
        unsafe { self.device.replay(graph, &self.stream) }.unwrap();
    }

    pub fn launch(&self, name: &str, arguments: &[u64], stream: &D::Stream) {
        // SAFETY: each test passes what its kernel takes, and waits for it.
        unsafe { self.device.launch(self.function(name), &one_thread(arguments), stream) }.unwrap();
    }

    pub fn wait(&self) {
        self.device.synchronize_stream(&self.stream).unwrap();
    }
}

pub fn one_thread(arguments: &[u64]) -> Launch<'_> {
    Launch { grid: [1; 3], block: [1; 3], shared_bytes: 0, cooperative: false, arguments, tag: 0 }
}

pub fn load(word: Address) -> u32 {
    // SAFETY: tests read only words that they have allocated.
    unsafe { (word as *const u32).read_volatile() }
}

pub fn store(word: Address, value: u32) {
    // SAFETY: tests write only words that they have allocated.
    unsafe { (word as *mut u32).write_volatile(value) }
}
