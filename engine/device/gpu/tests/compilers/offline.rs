//! Tests the real clang and nvcc, with the checks that hiprtc and NVRTC get and a few of their own.

use std::fs;

use super::{compiles_shipped_kernels, is_broken_for, keeps_the_contract, makes_ptx, request};
use crate::compile::Offline;
use crate::device::Backend;
use crate::device::gpu::tests::any_driver;
use crate::device::tests::fixture::Fixture;
use crate::module::testing::{gives_assembly, rejects_only_the_source};
use crate::module::{CompileError, Compiler};
use crate::target::Vendor;

/// The newest clang, with no vendor's installation in its environment.
fn clang_alone(vendor: Vendor) -> Offline {
    Offline::find_in(vendor, &|name| (name == "PATH").then(|| "/usr/bin".into())).unwrap()
}

/// Whether hipscen's small stand-in for the vendor's headers will do. It has no cooperative groups.
fn needs_no_vendors_header(text: &str) -> bool {
    !text.contains("cooperative_groups")
}

#[test]
#[ignore = "needs LLVM and ROCm"]
fn clang_keeps_the_contract() {
    let clang = &Offline::find(Vendor::Amd).unwrap();
    keeps_the_contract(clang, "gfx90a:sramecc+:xnack-");
    gives_assembly(clang, "gfx942", "v_sqrt_f32");
    compiles_shipped_kernels(clang, &["gfx1100"], needs_no_vendors_header);
}

#[test]
#[ignore = "needs LLVM"]
fn clang_alone_builds_every_generic_target() {
    let clang = clang_alone(Vendor::Amd);
    for version in ["9", "9-4", "10-1", "10-3", "11", "12"] {
        let target = format!("gfx{version}-generic");
        let text = "__global__ void k(int *p) { p[threadIdx.x] = __shfl_xor(*p, 1) + gridDim.x; }";
        let (image, _) = clang.compile(&request("/k.hip", text, &["k"], &target)).unwrap();
        let id = format!("amdgcn-amd-amdhsa--{target}");
        assert!(image.bytes.windows(id.len()).any(|part| part == id.as_bytes()), "{target}");
        assert_eq!((&*image.kernels[0].symbol, &*image.messages), ("_Z1kPi", ""));
    }
}

#[test]
#[ignore = "needs LLVM"]
fn clang_alone_builds_what_does_not_print() {
    let clang = &clang_alone(Vendor::Amd);
    compiles_shipped_kernels(clang, &["gfx942"], |text| {
        needs_no_vendors_header(text) && !text.contains("printf")
    });
    let prints = "__global__ void k() { printf(\"a\"); }";
    match clang.compile(&request("/k.hip", prints, &["k"], "gfx942")) {
        Err(CompileError::Broken(why)) => assert!(why.contains("rocm-device-libs"), "{why}"),
        other => panic!("{:?}", other.err()),
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_crash_or_an_unknown_target_is_no_rejection() {
    let clang = &clang_alone(Vendor::Amd);
    assert!(is_broken_for(clang, "gfx999"));
    for how in ["crash", "llvm_fatal_error"] {
        let text = format!("#pragma clang __debug {how}");
        let error = clang.compile(&request("/k.hip", &text, &[], "gfx942")).unwrap_err();
        assert!(matches!(error, CompileError::Broken(_)), "{error:?}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn clang_alone_makes_ptx() {
    let clang = &clang_alone(Vendor::Nvidia);
    makes_ptx(clang);
    rejects_only_the_source(clang, "compute_75");
    lists_its_headers(clang, "compute_75");
    compiles_shipped_kernels(clang, &["compute_75"], needs_no_vendors_header);
}

#[test]
#[ignore = "needs nvcc"]
fn nvcc_keeps_the_contract() {
    let nvcc = &Offline::find(Vendor::Nvidia).unwrap();
    assert!(nvcc.files().iter().any(|file| file.ends_with("nvcc")));
    keeps_the_contract(nvcc, "sm_90");
    gives_assembly(nvcc, "sm_90", "sqrt.rn.f32");
    makes_ptx(nvcc);
    lists_its_headers(nvcc, "sm_90");
    compiles_shipped_kernels(nvcc, &["sm_90"], |_| true);
    assert!(is_broken_for(nvcc, "sm_999"));

    let mut expands = request("/k.hip", "", &[], "sm_90");
    expands.options.push("-DA=$B".into());
    let error = nvcc.compile(&expands);
    assert!(matches!(error, Err(CompileError::Broken(why)) if why.contains("shell")));
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_offline_code_and_ptx_run() {
    let driver = any_driver();
    let own = driver.devices()[0].target.name();
    let vendor = driver.devices()[0].target.vendor().unwrap();
    let offline = &Offline::find(vendor).unwrap();
    let mut builds: Vec<(&dyn Compiler, _)> = vec![(offline, own)];
    if vendor == Vendor::Nvidia {
        builds.extend([(offline as _, "compute_75"), (driver.compiler().unwrap(), "compute_75")]);
    }
    let text = "template <int N> static __global__ void k(unsigned *out) {
                  out[threadIdx.x] = N + __shfl_xor(threadIdx.x, 1);
                  if (out[threadIdx.x] == 0) printf(\"wrong\");
                }";
    for (compiler, target) in builds {
        let request = request("/k.hip", text, &["k<40>"], target);
        let (image, _) = compiler.compile(&request).unwrap();
        let fixture = Fixture::loading(&image, driver.open(0).unwrap());
        assert_eq!(fixture.output(&image.kernels[0].name, 4, 4, &[]), [41, 40, 43, 42], "{target}");
    }
}

fn lists_its_headers(compiler: &dyn Compiler, target: &str) {
    let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
    let header = folder.path().join("local.h");
    fs::write(&header, "constexpr int pair[] = {PAIR}; static_assert(pair[1] == 2);").unwrap();
    let mut request = request(folder.path().join("k.hip"), "#include \"local.h\"", &[], target);
    request.defines.push(("PAIR".into(), "1, 2".into()));
    let (_, headers) = compiler.compile(&request).unwrap();
    assert!(headers.contains(&header), "{headers:?}");
}
