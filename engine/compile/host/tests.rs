//! Tests of the CPU device's compiler, which run the host's C++ compiler.

use std::fs;

use super::HostCompiler;
use crate::element::ElementType;
use crate::module::testing::{gives_assembly, rejects_only_the_source, request};
use crate::module::{CompileError, Compiler, Image, ParameterKind, Request};

fn compile(request: &Request) -> Result<Image, CompileError> {
    HostCompiler::find().unwrap().compile(request).map(|(image, _)| image)
}

#[test]
fn static_template_and_overloaded_kernels_are_reached_with_no_warning() {
    let text =
        "namespace ops { template <class T, int N> static __global__ void fill(T* p) { *p = N; } }
                __global__ void twice(int) {} __global__ void twice(const float* __restrict__) {}
                extern \"C\" __global__ void __launch_bounds__(64) plain() {}";
    let mut request =
        request("/k.hip", text, &["ops::fill<double, 3>", "twice(const float*)", "plain"]);
    request.options = vec!["-Wall".into(), "-Wextra".into()];
    let image = compile(&request).unwrap();
    let kinds = |index: usize| image.kernels[index].parameters.iter().map(|p| p.kind);
    let pointer = |element, read_only| ParameterKind::Pointer { element: Some(element), read_only };
    assert!(kinds(0).eq([pointer(ElementType::F64, false)]));
    assert!(kinds(1).eq([pointer(ElementType::F32, true)]));
    assert_eq!(kinds(2).count(), 0);
    assert_eq!(image.messages, "");
    assert!(!image.prints && !image.has_writable_variables);
}

#[test]
fn standard_headers_agree_with_the_built_ins() {
    let headers = "hip/hip_runtime.h cassert cstdint cstdio cstdlib cmath math.h algorithm";
    let includes: String = headers.split(' ').map(|name| format!("#include <{name}>\n")).collect();
    let text = includes
        + "using namespace std; __device__ int n;
           __global__ void k(float x, uint8_t y) {
             assert(y); n = min(n, 1) + abs(n) + max(x, x) + pow(x, 2) + pow(x, x) + std::sqrt(n);
             std::printf(\"%f\\n\", sqrt(x) + abs(x) + fma(x, x, x) + std::fabs(x));
           }";
    let image = compile(&request("/k.hip", &text, &["k"])).unwrap();
    assert_eq!(image.messages, "");
    assert!(image.prints && image.has_writable_variables);
}

#[test]
fn headers_defines_and_options_reach_the_compiler_verbatim() {
    let folder = tempfile::Builder::new().prefix("a $b, #c").tempdir().unwrap();
    let (beside, far) = (folder.path().join("beside.h"), folder.path().join("far/far.h"));
    fs::create_dir(folder.path().join("far")).unwrap();
    fs::write(&beside, "#include <far.h>").unwrap();
    fs::write(&far, "static_assert(N == 3 && sizeof(TEXT) == 9); __global__ void k(T) {}").unwrap();
    let mut request = request(folder.path().join("k.hip"), "#include \"beside.h\"", &["k"]);
    request.include_dirs = vec![folder.path().join("far")];
    request.defines = vec![("N".into(), "1 + 2".into()), ("T".into(), "float".into())];
    request.options = vec!["-DTEXT=\"$(a) ; b\"".into()];
    let (_, headers) = HostCompiler::find().unwrap().compile(&request).unwrap();
    assert!(headers.contains(&beside) && headers.contains(&far), "{headers:?}");
    assert!(headers.iter().all(|header| header.is_file()), "{headers:?}");
}

#[test]
fn an_unknown_kernel_and_a_bad_option_are_told_apart() {
    let mut request = request("/k.hip", "__global__ void k() {}", &["k", "missing"]);
    let unknown = compile(&request).unwrap_err();
    assert!(matches!(&unknown, CompileError::UnknownKernels { indices, .. } if *indices == [1]));
    request.options = vec!["--no-such-option".into()];
    assert!(matches!(compile(&request), Err(CompileError::Misconfigured { .. })));
}

#[test]
fn only_the_source_is_ever_rejected() {
    rejects_only_the_source(&HostCompiler::find().unwrap(), "cpu");
}

#[test]
fn assembly_comes_when_it_is_asked_for() {
    gives_assembly(&HostCompiler::find().unwrap(), "cpu", "hipscen_entry_0:");
}

#[test]
fn only_a_module_whose_kernels_need_it_runs_in_lockstep() {
    let text = "__global__ void masked(int *p) { *p = __shfl_sync(~0ull, atomicAdd(p, 1), 0); }
                __global__ void maskless(int *p) { *p = __any(*p); }
                __device__ int peek(volatile int *p) { return *p; }
                __global__ void watching(int *p) { p[1] = peek(p); }";
    for (kernel, needs_it) in [("masked", false), ("maskless", true), ("watching", true)] {
        let image = compile(&request("/k.hip", text, &[kernel])).unwrap();
        // Only the lockstep build is unoptimised, so only it keeps this inline function's symbol.
        let is_in_lockstep = String::from_utf8_lossy(&image.bytes).contains("loop_over_threads");
        assert_eq!(is_in_lockstep, needs_it, "{kernel}");
    }
}

#[test]
fn a_define_may_have_a_name_that_the_language_uses() {
    let mut request =
        request("/k.hip", "__global__ void k(int *p) { *p = __any(value + lanes); }", &["k"]);
    request.defines = ["value", "lanes"].map(|name| (name.to_owned(), "1".to_owned())).to_vec();
    compile(&request).unwrap();
}
