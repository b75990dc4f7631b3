//! The backend against the vendors' real libraries.

mod compilers;
mod facilities;
mod loading;
mod printing;
mod running;

use std::path::Path;
use std::process::{Command, Output};

use super::api::Function;
use super::owned::Module;
use super::{Driver, Gpu};
use crate::device::{Backend, Device, Error, Launch, StreamKind};
use crate::module::{Request, Source};

fn request(path: &Path, text: &str, kernels: &[&str], target: &str) -> Request {
    Request {
        source: Source { text: text.into(), path: path.into(), first_line: 1 },
        include_dirs: Vec::new(),
        defines: Vec::new(),
        options: Vec::new(),
        kernels: kernels.iter().map(|&name| name.into()).collect(),
        target: target.into(),
        assembly: false,
        variables: Vec::new(),
        skip_includes: Vec::new(),
        profiling: Default::default(),
        sanitize: false,
    }
}

/// Runs `body` in a copy of the calling test, since output, faults and the environment belong to
/// a whole process. Gives what it printed.
fn in_own_process(environment: &[(&str, &str)], body: impl FnOnce()) -> Output {
    const IS_COPY: &str = "HIPSCEN_TEST_IS_COPY";
    if std::env::var_os(IS_COPY).is_some() {
        body();
        std::process::exit(0);
    }
    Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .args(["--include-ignored", "--nocapture", "--quiet"])
        .env(IS_COPY, "1")
        .envs(environment.iter().copied())
        .output()
        .unwrap()
}

#[track_caller]
fn stdout_of(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let stdout = String::from_utf8(output.stdout).unwrap();
    assert!(stdout.contains("running 1 test"), "the copy ran no test");
    stdout
}

fn any_driver() -> Driver {
    Driver::hip().or_else(|_| Driver::cuda()).unwrap()
}

/// One kernel of `kernels.hip`, on a logical device of its own.
struct Loaded {
    function: Function,
    module: Module,
    gpu: Gpu,
}

impl Loaded {
    fn new(driver: &Driver, kernel: &str) -> Self {
        let (path, text) = (Path::new("/kernels.hip"), include_str!("kernels.hip"));
        let mut request = request(path, text, &[kernel], driver.devices()[0].target.name());
        request.defines.push((format!("WITH_{}", kernel.to_uppercase()), "1".into()));
        let (image, _) = driver.compiler().unwrap().compile(&request).unwrap();
        let gpu = driver.open(0).unwrap();
        let module = gpu.load(&image).unwrap();
        Self { function: gpu.function(&module, &image.kernels[0]).unwrap(), module, gpu }
    }

    fn run(&self, grid: u32, block: u32, arguments: &[u64]) -> Result<(), Error> {
        let stream = self.gpu.stream(StreamKind::NonBlocking)?;
        let launch = Launch {
            grid: [grid, 1, 1],
            block: [block, 1, 1],
            shared_bytes: 0,
            cooperative: false,
            arguments,
            tag: 0,
        };
        // SAFETY: each test passes its kernel's arguments, and this waits for the kernel.
        unsafe { self.gpu.launch(&self.function, &launch, &stream) }?;
        self.gpu.synchronize()
    }
}

#[test]
fn a_named_library_that_is_missing_is_broken() {
    stdout_of(in_own_process(&[("HIPSCEN_CUDA_LIBRARY", "/nowhere/libcuda.so.1")], || {
        let why = Driver::cuda().err().unwrap();
        assert!(why.broken);
        assert!(why.reason.contains("HIPSCEN_CUDA_LIBRARY"), "{why}");
        assert!(why.reason.contains("/nowhere/libcuda.so.1"), "{why}");
    }));
}

#[test]
fn a_named_library_of_another_kind_is_broken() {
    stdout_of(in_own_process(&[("HIPSCEN_HIP_LIBRARY", "libm.so.6")], || {
        let why = Driver::hip().err().unwrap();
        assert!(why.broken);
        assert!(why.reason.contains("has no hipInit"), "{why}");
    }));
}

#[test]
#[ignore = "needs ROCm"]
fn the_real_runtime_with_no_device_is_absent_and_says_why() {
    stdout_of(in_own_process(&[("HIP_VISIBLE_DEVICES", "")], || {
        let why = Driver::hip().err().unwrap();
        assert!(!why.broken, "{why}");
        assert!(why.reason.contains("finds no AMD GPU (hipInit returned hipError"), "{why}");
    }));
}
