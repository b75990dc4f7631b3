//! Tests that `manifest` lists every header here, and that no compiler fuses `_rn` intrinsics.

use std::collections::BTreeSet;

use regex::Regex;
use walkdir::WalkDir;

use super::manifest::{CompilerKind as Kind, *};
use crate::compile::{HostCompiler, Offline, Toolchain};
use crate::device::gpu::runtime_compiler;
use crate::module::testing::request;
use crate::module::{Compiler, Request};
use crate::target::Vendor;

#[test]
fn the_manifest_names_each_header_in_the_tree_and_no_other() {
    let others = [BASIC_INCLUDES, CUDACC, CUDA_VERSION, LINUX, DYNAMIC_SHARED, UNSET_LOCALS];
    let preamble = STAND_INS.iter().map(|it| it.path).chain(others).chain([UNSUPPORTED]);
    let singles = preamble.chain(MATHS).chain(CPU_LIBRARIES.map(|it| it.1));
    let mut named = BTreeSet::from_iter(singles.map(String::from));
    let gpus = [Vendor::Amd, Vendor::Nvidia]
        .map(|it| [Kind::Runtime(it), Kind::Offline(it), Kind::Bare(it)]);
    for kind in gpus.into_iter().flatten().chain([Kind::Cpu]) {
        let names = Vec::from_iter(kind.headers().into_iter().map(|(name, _)| name));
        assert_eq!(BTreeSet::from_iter(&names).len(), names.len(), "a name repeats: {names:?}");
        named.extend(kind.include_path().iter().flat_map(super::expand).map(|(_, path)| path));
        named.extend(kind.prelude_files().into_iter().map(String::from));
    }
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/engine/include/");
    let entries = WalkDir::new(root).min_depth(2).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    let on_disk =
        BTreeSet::from_iter(files.map(|it| it.path().to_str().unwrap().replace(root, "")));
    assert_eq!(Vec::from_iter(named.symmetric_difference(&on_disk)), [""; 0]);
}

/// Expressions that must not be fused into a multiply-add. `#` stands for `f` or `d`.
const GUARDED: [&str; 5] = [
    "__#mul_rn(a, b) + c",
    "__#add_rn(a * b, c)",
    "__#sub_rn(c, a * b)",
    "__#add_rn(__#mul_rn(a, b), c)",
    "__#sub_rn(__#mul_rn(a, b), __#mul_rn(c, c))",
];

/// Asserts that with these `options` the compiler fuses `a * b + c`, and none of [`GUARDED`].
fn fuses_only_operators(compiler: &dyn Compiler, target: &str, options: &[&str]) {
    let fused =
        Regex::new(r"\b(v_(pk_)?fma|v_ma[cd]_f|vfn?m(add|sub)|fn?m(add|sub)\b|fma\.rn)").unwrap();
    let assembly = |formulas: &[&str]| {
        let mut text = String::new();
        for (number, letter) in [("float", "f"), ("double", "d")] {
            for (index, formula) in formulas.iter().enumerate() {
                text += &format!(
                    "__global__ void {letter}{index}({number} *out, {number} a, {number} b, {number} c) \
                     {{ *out = {}; }}\n",
                    formula.replace('#', letter)
                );
            }
        }
        let options = options.iter().map(|&option| option.to_owned()).collect();
        let plain = request("/k.hip", &text, &[]);
        let request = Request { target: target.into(), options, assembly: true, ..plain };
        compiler.compile(&request).unwrap().0.assembly.unwrap()
    };
    assert!(fused.is_match(&assembly(&["a * b + c"])), "{options:?} fuse nothing for {target}");
    let guarded = assembly(&GUARDED);
    assert!(!fused.is_match(&guarded), "{options:?} for {target}:\n{guarded}");
}

fn on_the_cpu(compiler: &HostCompiler) {
    let fma = if cfg!(target_arch = "x86_64") { "-mfma" } else { "-O2" };
    fuses_only_operators(compiler, "cpu", &[fma, "-ffp-contract=fast"]);
}

#[test]
fn the_host_compiler_does_not_fuse_rn_intrinsics() {
    on_the_cpu(&HostCompiler::find().unwrap());
}

#[test]
#[ignore = "needs clang-22"]
fn clang_for_the_cpu_does_not_fuse_rn_intrinsics() {
    on_the_cpu(&HostCompiler::with(Toolchain::named("clang++-22".as_ref()).unwrap()));
}

#[test]
#[ignore = "needs ROCm"]
fn hiprtc_does_not_fuse_rn_intrinsics() {
    for options in [&[][..], &["-ffp-contract=fast"]] {
        fuses_only_operators(&*runtime_compiler(Vendor::Amd).unwrap(), "gfx942", options);
    }
}

#[test]
#[ignore = "needs LLVM, ROCm and HIP's headers in HIP_HEADERS"]
fn clang_for_amd_does_not_fuse_rn_intrinsics() {
    let environment =
        |name: &str| std::env::var_os(if name == "HIP_PATH" { "HIP_HEADERS" } else { name });
    let clang = Offline::find_in(Vendor::Amd, &environment).unwrap();
    // HIP 6's headers read a macro that clang no longer has.
    fuses_only_operators(&clang, "gfx942", &["-ffp-contract=fast", "-D__AMDGCN_WAVEFRONT_SIZE=64"]);
}

#[test]
#[ignore = "needs NVRTC and nvcc"]
fn nvrtc_and_nvcc_do_not_fuse_rn_intrinsics() {
    fuses_only_operators(&*runtime_compiler(Vendor::Nvidia).unwrap(), "sm_90", &[]);
    fuses_only_operators(&Offline::find(Vendor::Nvidia).unwrap(), "sm_90", &[]);
}
