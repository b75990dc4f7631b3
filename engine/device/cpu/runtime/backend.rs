//! The CPU backend: its one physical device, its compiler, and the facts that it reports.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use super::device::CpuDevice;
use super::memory::Memory;
use crate::compile::{HostCompiler, NoToolchain};
use crate::device::cpu::common::abi::CLOCK_KILOHERTZ;
use crate::device::cpu::threads::{
    MAX_GRID, MAX_SHARED_BYTES, MAX_THREADS, PhysicalCpu, USABLE_STACK_BYTES, unbuffer_c_stdout,
};
use crate::device::facts::{host_memory_bytes, in_order};
use crate::device::{
    Backend, DeviceFacts, Error, Finding, PROPERTY_NAMES, Properties, Property, RuntimeFacts,
    SETTING_NAMES, Unavailable,
};
use crate::module::Compiler;
use crate::os::lock;
use crate::target::{BackendKind, Target};

const FLUSH_INTERVAL: Duration = Duration::from_millis(50);

/// The CPU backend. It has one physical device, on which any number of logical ones can be opened.
pub struct Cpu {
    physical: Arc<PhysicalCpu>,
    memory: Arc<Memory>,
    runtime: RuntimeFacts,
    devices: [DeviceFacts; 1],
    compiler: OnceLock<Result<HostCompiler, NoToolchain>>,
}

impl Cpu {
    pub fn new() -> Self {
        Self::with_warps_of(64)
    }

    pub fn with_warps_of(warp_size: u32) -> Self {
        unbuffer_c_stdout();
        let physical = PhysicalCpu::new(Box::new(io::stdout()), Box::new(io::stderr()));
        let cpu = Self::on(PhysicalCpu { warp_size, ..physical });
        // Output is flushed on a timer, since what a kernel printed is the best clue to a hang.
        let physical = Arc::downgrade(&cpu.physical);
        _ = thread::Builder::new().name("output".to_owned()).spawn(move || {
            while physical.upgrade().map(|physical| physical.output.flush()).is_some() {
                thread::sleep(FLUSH_INTERVAL);
            }
        });
        cpu
    }

    pub fn on(physical: PhysicalCpu) -> Self {
        let mut version = env!("CARGO_PKG_VERSION").split(['.', '-', '+']).flat_map(str::parse);
        Self {
            runtime: RuntimeFacts {
                backend: BackendKind::Cpu,
                version: std::array::from_fn(|_| version.next().unwrap_or_default()),
                driver: None,
            },
            devices: [facts(&physical)],
            physical: Arc::new(physical),
            memory: Arc::new(Memory::new()),
            compiler: OnceLock::new(),
        }
    }

    fn check_ordinal(&self, ordinal: usize) -> Result<(), Error> {
        if ordinal >= self.devices.len() {
            return Err(Error::invalid(format!("there is no CPU {ordinal}")));
        }
        Ok(())
    }
}

impl Backend for Cpu {
    type Device = CpuDevice;

    fn runtime(&self) -> &RuntimeFacts {
        &self.runtime
    }

    fn devices(&self) -> &[DeviceFacts] {
        &self.devices
    }

    fn settings(&self, ordinal: usize) -> Result<Properties, Error> {
        self.check_ordinal(ordinal)?;
        let stack = Property::Number(USABLE_STACK_BYTES as u64);
        let heap = Property::Number(self.physical.heap_bytes.load(Relaxed) as u64);
        let known = [("limit_stack_size", stack), ("limit_malloc_heap_size", heap)];
        Ok(in_order(&SETTING_NAMES, known))
    }

    fn compiler(&self) -> Result<&dyn Compiler, Unavailable> {
        let found = self.compiler.get_or_init(HostCompiler::find).as_ref();
        Ok(found.map_err(|missing| Unavailable {
            broken: *missing != NoToolchain::Absent,
            reason: missing.to_string(),
            help: "install g++ or clang++, or set HIPSCEN_CXX to the path of one".to_owned(),
        })?)
    }

    fn open(&self, ordinal: usize) -> Result<CpuDevice, Error> {
        self.check_ordinal(ordinal)?;
        self.physical.progress.check()?;
        Ok(CpuDevice::new(self.physical.clone(), self.memory.clone()))
    }

    fn sanitize(&self, peers: Vec<Range<usize>>) -> Result<(), Error> {
        self.physical.sanitize(peers);
        Ok(())
    }

    fn stop_sanitizing(&self) {
        lock(&self.physical.sanitizer).take();
    }

    fn set_unwritten_byte(&self, byte: u8) {
        self.physical.unwritten_byte.store(byte, Relaxed);
    }

    fn take_findings(&self) -> Vec<Finding> {
        self.physical.sanitizer().map_or_else(Vec::new, |sanitizer| sanitizer.take_findings())
    }

    fn flush_output(&self) {
        self.physical.output.flush();
    }
}

fn facts(physical: &PhysicalCpu) -> DeviceFacts {
    let properties = [
        ("max_threads_per_multi_processor", Property::Number(MAX_THREADS.into())),
        ("concurrent_kernels", Property::Flag(true)),
        ("cooperative_multi_device_launch", Property::Flag(false)),
        ("pageable_memory_access", Property::Flag(true)),
        ("concurrent_managed_access", Property::Flag(true)),
        ("is_multi_gpu_board", Property::Flag(false)),
    ];
    DeviceFacts {
        name: processor_name().unwrap_or_else(|| format!("{} CPU", std::env::consts::ARCH)),
        arch: "cpu".to_owned(),
        target: Target::cpu(physical.warp_size),
        total_global_mem: host_memory_bytes() as u64,
        shared_mem_per_block: MAX_SHARED_BYTES.into(),
        multi_processor_count: u32::try_from(physical.cores).unwrap_or(u32::MAX),
        clock_rate: CLOCK_KILOHERTZ,
        warp_size: physical.warp_size,
        max_threads_per_block: MAX_THREADS,
        max_threads_dim: [MAX_THREADS; 3],
        max_grid_size: MAX_GRID,
        printf: true,
        managed_memory: true,
        cooperative_launch: true,
        host_native_atomics: true,
        graphs: true,
        peers: vec![0],
        kernels: true,
        generic_targets: false,
        properties: in_order(&PROPERTY_NAMES, properties),
    }
}

/// The model name of the first processor only, since reading all is slow on a large machine.
fn processor_name() -> Option<String> {
    let lines = BufReader::new(File::open("/proc/cpuinfo").ok()?).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).find_map(|line| {
        let (_, name) = line.strip_prefix("model name")?.split_once(':')?;
        Some(name.trim().to_owned())
    })
}
