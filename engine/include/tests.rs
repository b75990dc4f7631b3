//! No compiler fuses `__dmul_rn` and its family into a multiply-add, whatever its options.

use regex::Regex;

use crate::compile::{HostCompiler, Offline, Toolchain};
use crate::device::gpu::compiler::runtime_compiler;
use crate::module::testing::request;
use crate::module::{Compiler, Request};
use crate::target::Vendor;

/// In each, a call stands between a product and a sum. `#` is `f` or `d`.
const GUARDED: [&str; 5] = [
    "__#mul_rn(a, b) + c",
    "__#add_rn(a * b, c)",
    "__#sub_rn(c, a * b)",
    "__#add_rn(__#mul_rn(a, b), c)",
    "__#sub_rn(__#mul_rn(a, b), __#mul_rn(c, c))",
];

/// With these `options` the compiler fuses `a * b + c`, and none of the guarded forms.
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
fn the_cpu_devices_compiler_fuses_only_operators() {
    on_the_cpu(&HostCompiler::find().unwrap());
}

#[test]
#[ignore = "needs clang-22"]
fn so_does_clang_for_the_cpu() {
    on_the_cpu(&HostCompiler::with(Toolchain::named("clang++-22".as_ref()).unwrap()));
}

#[test]
#[ignore = "needs ROCm"]
fn so_does_hiprtc() {
    for options in [&[][..], &["-ffp-contract=fast"]] {
        fuses_only_operators(&*runtime_compiler(Vendor::Amd).unwrap(), "gfx942", options);
    }
}

#[test]
#[ignore = "needs LLVM, ROCm and HIP's headers in HIP_HEADERS"]
fn so_does_clang_for_amd() {
    let environment =
        |name: &str| std::env::var_os(if name == "HIP_PATH" { "HIP_HEADERS" } else { name });
    let clang = Offline::find_in(Vendor::Amd, &environment).unwrap();
    // HIP 6's headers read a macro that clang no longer has.
    fuses_only_operators(&clang, "gfx942", &["-ffp-contract=fast", "-D__AMDGCN_WAVEFRONT_SIZE=64"]);
}

#[test]
#[ignore = "needs NVRTC and nvcc"]
fn so_do_nvrtc_and_nvcc() {
    fuses_only_operators(&*runtime_compiler(Vendor::Nvidia).unwrap(), "sm_90", &[]);
    fuses_only_operators(&Offline::find(Vendor::Nvidia).unwrap(), "sm_90", &[]);
}
