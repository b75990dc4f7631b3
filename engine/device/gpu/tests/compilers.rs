//! Tests the real hiprtc and NVRTC, which need no GPU.

mod offline;

use std::ffi::CStr;
use std::fs;
use std::path::Path;

use regex::Regex;

use crate::device::gpu::runtime_compiler;
use crate::element::ElementType;
use crate::module::testing::{self, gives_assembly, rejects_only_the_source};
use crate::module::{CompileError, Compiler, ParameterKind, Request, kernel_names, places};
use crate::target::Vendor;

fn request(path: impl AsRef<Path>, text: &str, kernels: &[&str], target: &str) -> Request {
    Request { target: target.into(), ..testing::request(path, text, kernels) }
}

#[test]
#[ignore = "needs ROCm"]
fn hiprtc_compiles_every_shipped_kernel() {
    let hiprtc = &*runtime_compiler(Vendor::Amd).unwrap();
    compiles_shipped_kernels(hiprtc, &["gfx90a", "gfx942", "gfx1100"], |_| true);
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_every_shipped_kernel() {
    let nvrtc = &*runtime_compiler(Vendor::Nvidia).unwrap();
    compiles_shipped_kernels(nvrtc, &["sm_80", "sm_90"], |_| true);
}

#[test]
#[ignore = "needs ROCm"]
fn hiprtc_keeps_the_contract() {
    let hiprtc = &*runtime_compiler(Vendor::Amd).unwrap();
    keeps_the_contract(hiprtc, "gfx90a:sramecc+:xnack-");
    gives_assembly(hiprtc, "gfx942", "v_sqrt_f32");
}

#[test]
#[ignore = "needs ROCm"]
fn hiprtc_builds_generic_targets_and_survives_unknown_ones() {
    let hiprtc = &*runtime_compiler(Vendor::Amd).unwrap();
    has_the_language(hiprtc, "gfx11-generic");
    gives_assembly(hiprtc, "gfx9-generic", "v_sqrt_f32");
    for target in ["gfx999", "gfx1100:xnack+", "gfx942:speed+", "sm_90"] {
        assert!(is_broken_for(hiprtc, target), "{target}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_keeps_the_contract() {
    let nvrtc = &*runtime_compiler(Vendor::Nvidia).unwrap();
    keeps_the_contract(nvrtc, "sm_90");
    gives_assembly(nvrtc, "sm_90", "sqrt.rn.f32");
    makes_ptx(nvrtc);
    assert!(is_broken_for(nvrtc, "sm_999"));
}

fn makes_ptx(compiler: &dyn Compiler) {
    has_the_language(compiler, "compute_75");
    gives_assembly(compiler, "compute_75", "sqrt.rn.f32");
    let (image, _) = compiler.compile(&request("/k.hip", "", &[], "compute_75")).unwrap();
    let ptx = CStr::from_bytes_with_nul(&image.bytes).unwrap().to_str().unwrap();
    assert!(ptx.contains(".target sm_75"), "{ptx}");
}

/// Compiles each shipped kernel file for which `can`, given the file's text, returns true.
fn compiles_shipped_kernels(compiler: &dyn Compiler, targets: &[&str], can: fn(&str) -> bool) {
    let folders = ["kernels", "examples/kernels"]
        .map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join(name));
    let entries = folders.iter().flat_map(|folder| folder.read_dir().unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "hip"));
    paths.retain(|path| can(&fs::read_to_string(path).unwrap()));
    assert!(!paths.is_empty());
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        let kernels = Vec::from_iter(kernel_names(&text).iter().map(|name| instance(name, &text)));
        let kernels = Vec::from_iter(kernels.iter().map(String::as_str));
        assert!(!kernels.is_empty(), "{path:?}");
        for target in targets {
            match compiler.compile(&request(&path, &text, &kernels, target)) {
                Ok((image, _)) => assert_eq!(image.messages, "", "{path:?} for {target}"),
                Err(error) => panic!("{path:?} for {target}: {error}"),
            }
        }
    }
}

/// Names an instance of a kernel: a template gets `float` for each type and 64 for each number.
fn instance(name: &str, source: &str) -> String {
    let bare = name.rsplit("::").next().unwrap();
    let template = Regex::new(&format!(r"template\s*<([^>]*)>[^;{{]*\b{bare}\s*\(")).unwrap();
    let Some(found) = template.captures(source) else { return name.to_owned() };
    let arguments =
        found[1].split(',').map(|parameter| match parameter.split_whitespace().next() {
            Some("class" | "typename") => "float",
            _ => "64",
        });
    format!("{name}<{}>", Vec::from_iter(arguments).join(", "))
}

fn keeps_the_contract(compiler: &dyn Compiler, target: &str) {
    assert!(compiler.files().len() > 1 && compiler.files().iter().all(|file| file.is_file()));
    has_the_language(compiler, target);
    knows_what_a_module_does(compiler, target);
    blames_the_right_thing(compiler, target);
}

fn has_the_language(compiler: &dyn Compiler, target: &str) {
    let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
    fs::write(folder.path().join("local.h"), "#define FROM_LOCAL_HEADER 1\n").unwrap();
    let names = ["ops::square<float>", "scale(int*)", "scale(float *)", "greet", "::greet"];
    let path = folder.path().join("language.hip");
    let mut request = request(path, include_str!("language.hip"), &names, target);
    request.defines.push(("FROM_DEFINE".into(), "1 + 1".into()));
    let (image, _) = compiler.compile(&request).unwrap_or_else(|error| panic!("{error}"));

    assert_eq!(image.messages, "");
    assert!(image.prints);
    let symbols = Vec::from_iter(image.kernels.iter().map(|kernel| kernel.symbol.as_str()));
    assert!(symbols[0].contains("squareIfE"), "{symbols:?}");
    assert_eq!(symbols[1..], ["_Z5scalePi", "_Z5scalePf", "greet", "greet"]);
    let pointer = |read_only| ParameterKind::Pointer { element: Some(ElementType::F32), read_only };
    let kinds = Vec::from_iter(image.kernels[0].parameters.iter().map(|parameter| parameter.kind));
    assert_eq!(kinds, [pointer(false), pointer(true), ParameterKind::Scalar(ElementType::U64)]);
}

fn knows_what_a_module_does(compiler: &dyn Compiler, target: &str) {
    for (text, prints, writes) in [
        ("__global__ void k(int *p) { __shared__ int s[4]; s[*p] = 1; *p = s[1]; }", false, false),
        ("__global__ void k(int n) { printf(\"%d\\n\", n); }", true, false),
        ("__device__ int total; __global__ void k() { ++total; }", false, true),
    ] {
        let (image, _) = compiler.compile(&request("/k.hip", text, &["k"], target)).unwrap();
        assert_eq!((image.prints, image.has_writable_variables), (prints, writes), "{text}");
    }
}

fn blames_the_right_thing(compiler: &dyn Compiler, target: &str) {
    let path = Path::new("/specs/inline.toml");
    let mut wrong = request(path, "__global__ void k() {\n  undeclared = 1;\n}", &["k"], target);
    wrong.source.first_line = 20;
    let Err(CompileError::Rejected { messages }) = compiler.compile(&wrong) else { panic!() };
    let place = &places(&messages)[0];
    assert_eq!((place.file.as_path(), place.line), (path, 21), "{messages}");

    let sound = "__global__ void k() {}";
    match compiler.compile(&request(path, sound, &["k", "kk"], target)) {
        Err(CompileError::UnknownKernels { indices, .. }) => assert_eq!(indices, [1]),
        other => panic!("{:?}", other.err()),
    }
    rejects_only_the_source(compiler, target);
}

fn is_broken_for(compiler: &dyn Compiler, target: &str) -> bool {
    let wrong = request("/k.hip", "wrong", &[], target);
    matches!(compiler.compile(&wrong), Err(CompileError::Broken(why)) if why.contains(target))
}
