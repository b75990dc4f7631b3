//! Tests of compiling with coverage and profiles for each vendor, checked with LLVM's own tools.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use tempfile::TempDir;

use super::*;
use crate::compile::host::HostCompiler;
use crate::compile::offline::Offline;
use crate::device::gpu::runtime_compiler;
use crate::llvm_profile::profile::{Record, Unusable};
use crate::module::testing;
use crate::target::Vendor;

fn function(name: &str, hash: u64, len: usize) -> CountedFunction {
    CountedFunction { name: name.to_owned(), hash, counters: 0..len }
}

#[test]
fn a_profiles_records_match_functions_by_symbol_and_hash() {
    let profile = [
        Record::new("k.hip:_ZL1kv", 1, &[4]),
        Record::new("f", 2, &[5]),
        Record::new("f", 3, &[6]),
    ];
    let fit = |functions: &[_]| matching::records_for(&profile, functions);
    let on_a_gpu = [function("_ZL1kv", 1, 1), function("f", 1 << 63 | 3, 1), function("g", 1, 1)];
    let fitted = vec![Record::new("_ZL1kv", 1, &[4]), Record::new("f", 1 << 63 | 3, &[6])];
    assert_eq!(fit(&on_a_gpu), Ok(fitted));
    assert_eq!(fit(&[function("other.hip:_ZL1kv", 9, 1)]), Err(Unusable::Unrelated));
    let stale = Err(Unusable::Stale(vec!["`k()`".to_owned()]));
    assert_eq!(fit(&[function("f", 2, 1), function("_ZL1kv", 9, 1)]), stale);
    assert_eq!(fit(&[function("_ZL1kv", 1, 2)]), stale);
}

/// `branchy.hip` as code that starts on line 11 of a spec.
struct Subject {
    folder: TempDir,
    request: Request,
}

impl Subject {
    fn new(target: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (path, text) = (folder.path().join("a spec.toml"), include_str!("branchy.hip"));
        fs::write(&path, "\n".repeat(10) + text).unwrap();
        let header = "inline __device__ int halve(int n) { return n / 2; }\n";
        fs::write(folder.path().join("halve.h"), header).unwrap();
        let mut request = testing::request(path, text, &["step", "ladder"]);
        (request.source.first_line, request.target) = (11, target.into());
        Self { folder, request }
    }

    fn compile(&self, ordinary: &dyn Compiler, profiling: Profiling) -> Outcome {
        let profiler = Profiler::new(ordinary, Clang::for_target(&self.request.target).unwrap());
        let request = Request { profiling, assembly: true, ..self.request.clone() };
        profiler.compile(&request)
    }

    /// Runs one of LLVM's programs in the folder.
    fn llvm(&self, program: &str, arguments: &str) -> String {
        let mut command = Command::new(format!("llvm-{program}-22"));
        let output = command.args(arguments.split(' ')).current_dir(&self.folder).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Writes an indexed profile in which each function has 1000 calls, and other counters `rest`.
    fn profile(&self, counters: &Counters, rest: u64) -> Profiling {
        let text = counters.functions.iter().map(|CountedFunction { name, hash, counters }| {
            let rest = format!("{rest}\n").repeat(counters.len() - 1);
            format!("{name}\n{hash}\n{}\n1000\n{rest}\n", counters.len())
        });
        fs::write(self.folder.path().join("p.proftext"), String::from_iter(text)).unwrap();
        self.llvm("profdata", "merge p.proftext -o p.profdata");
        Profiling { coverage: false, profile: Some(self.folder.path().join("p.profdata")) }
    }
}

const COVERAGE: Profiling = Profiling { coverage: true, profile: None };

fn maps_only_the_users_code(ordinary: &dyn Compiler, target: &str) {
    let subject = Subject::new(target);
    let (image, _) = subject.compile(ordinary, COVERAGE).unwrap();
    let plain = ordinary.compile(&Request { assembly: true, ..subject.request.clone() }).unwrap().0;
    assert_eq!(image.kernels.len(), 2);
    assert_eq!(image.has_writable_variables, plain.has_writable_variables);
    assert!(!image.assembly.unwrap().contains("hipscen_read_counters"));

    let counters = image.counters.unwrap();
    let sizes = counters.functions.iter().map(|function| {
        (function.name.trim_start_matches("a spec.toml:"), function.counters.len())
    });
    let expected = [("_Z5halvei", 1), ("_ZL4stepPi", 6), ("_ZL6triplei", 1), ("ladder", 9)];
    assert_eq!(BTreeMap::from_iter(sizes), BTreeMap::from(expected));
    assert_eq!(counters.len, 1 + 1 + 6 + 1 + 9, "hipscen's own code has counters");

    fs::write(subject.folder.path().join("m.o"), &counters.object).unwrap();
    subject.profile(&counters, 250);
    let lcov = subject.llvm("cov", "export --format=lcov --instr-profile=p.profdata m.o");
    let root = subject.folder.path().canonicalize().unwrap();
    let files = lcov.lines().filter_map(|line| line.strip_prefix("SF:")).map(PathBuf::from);
    assert_eq!(Vec::from_iter(files), ["a spec.toml", "halve.h"].map(|name| root.join(name)));
    for line in ["DA:15,0", "DA:19,1000", "DA:24,250", "DA:26,750", "BRDA:20,0,1,750"] {
        assert!(lcov.lines().any(|found| found == line), "{line} is not in {lcov}");
    }
}

fn counts_a_body_that_is_one_macro(ordinary: &dyn Compiler, target: &str) {
    let mut subject = Subject::new(target);
    let text = "#define PAIR(a, b) a + b\n__global__ void k(int *p) {\n  if (*p)\n    \
                assert(p[1] + ')' >\n      p[2]);\n  else\n    p[0] = PAIR(1, 2);\n}\n";
    subject.request = Request {
        target: target.into(),
        ..testing::request(subject.folder.path().join("k.hip"), text, &["k"])
    };
    fs::write(&subject.request.source.path, text).unwrap();
    let counters = subject.compile(ordinary, COVERAGE).unwrap().0.counters.unwrap();
    fs::write(subject.folder.path().join("m.o"), &counters.object).unwrap();
    subject.profile(&counters, 250);
    let lcov = subject.llvm("cov", "export --format=lcov --instr-profile=p.profdata m.o");
    assert!(lcov.contains("DA:3,1000\nDA:4,250\nDA:5,250\nDA:6,750\nDA:7,750\n"), "{lcov}");
}

/// Checks that a profile from the CPU device is accepted, changes the code, and can be stale.
fn is_optimised_by_a_profile(ordinary: &dyn Compiler, target: &str) {
    let on_cpu = Subject::new("cpu");
    let (counted, _) = on_cpu.compile(&HostCompiler::find().unwrap(), COVERAGE).unwrap();
    let mut counters = counted.counters.unwrap();
    let subject = Subject::new(target);
    subject.compile(ordinary, on_cpu.profile(&counters, 250)).unwrap();
    counters.functions.retain(|function| function.name == "ladder");
    let [seldom, again, often] = [0, 0, 1_000_000].map(|rest| {
        let (image, _) = subject.compile(ordinary, on_cpu.profile(&counters, rest)).unwrap();
        // clang gives each compile of HIP an id of its own.
        String::from_iter(image.assembly.unwrap().lines().filter(|line| !line.contains("cuid")))
    });
    assert_eq!(seldom, again);
    assert_ne!(seldom, often);
    counters.functions[0].hash ^= 1;
    match subject.compile(ordinary, on_cpu.profile(&counters, 1)) {
        Err(CompileError::Profile(why)) => {
            assert!(why.ends_with("out of date for `ladder`"), "{why}")
        }
        other => panic!("{:?}", other.err()),
    }
}

fn is_profiled(ordinary: &dyn Compiler, target: &str) {
    maps_only_the_users_code(ordinary, target);
    counts_a_body_that_is_one_macro(ordinary, target);
    is_optimised_by_a_profile(ordinary, target);
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn coverage_and_profiles_work_on_the_cpu_device() {
    is_profiled(&HostCompiler::find().unwrap(), "cpu");
}

#[test]
#[ignore = "needs hiprtc, clang-22 and llvm-22"]
fn coverage_and_profiles_work_for_amd_with_hiprtc() {
    is_profiled(&*runtime_compiler(Vendor::Amd).unwrap(), "gfx942");
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn coverage_and_profiles_work_for_amd_with_clang() {
    let clang = |name: &str| (name == "HIPSCEN_HIPCC").then(|| "clang++-22".into());
    is_profiled(&Offline::find_in(Vendor::Amd, &clang).unwrap(), "gfx942");
}

#[test]
#[ignore = "needs NVRTC, clang-22 and llvm-22"]
fn coverage_and_profiles_work_for_nvidia_with_nvrtc() {
    is_profiled(&*runtime_compiler(Vendor::Nvidia).unwrap(), "sm_90");
}
