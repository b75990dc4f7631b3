//! The fuzz target for C++: the preprocessor, and the removal of host code that follows it.

use super::FuzzTarget;
use crate::module::testing::request;
use crate::module::{Image, Request};
use crate::source::{Library, compile, survey};

const HEADER: &str = "#pragma once\n#define N 4\ntemplate <class T> __device__ T twice(T x);\n";

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "\n#define ", "\n#undef ", "\n#if ", "\n#ifdef ", "\n#elif ", "\n#else\n", "\n#endif\n",
    "\n#include ", "\"a.h\"", "<vector>", "\n#line 9\n", "defined", "__has_include(", "__VA_ARGS__",
    "__VA_OPT__(", "...", "##", "#", "\\\n", "\r\n", "/*", "*/", "//", "R\"x(", "\"", "'", "(", ")",
    "{", "}", "<", ">", "[", "]", "<<<", "::", ";", ",", " / 0", " << 200", "0x7fffffffffffffff",
    "__global__ ", "__device__ ", "extern __shared__ ", "template ", "namespace ", "operator",
    "struct ", "using ", "typedef ", "asm(", "é", "",
];

#[test]
fn fuzz_preprocessor() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.h"), HEADER).unwrap();
    let own = "#include \"a.h\"\n#define CAT(a, ...) a##__VA_ARGS__ __VA_OPT__(#a)\n\
               #if defined(N) && (N << 1) / 2 > 'a' || __has_include(<cmath>)\n\
               __global__ void k(int *p) { int x; p[N] = twice(CAT(x)); }\n#endif\n\
               int main() { k<<<1, 1>>>(0); }\n";
    let shipped = ["square.hip", "scan.hip", "builtins/program.cu", "builtins/dynamic_shared.hip"];
    let kernels = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels");
    let mut seeds = Vec::from(shipped.map(|name| std::fs::read(kernels.join(name)).unwrap()));
    seeds.extend([own, "(int) {} ; [] {}"].map(Vec::from));
    let read = move |bytes: &[u8]| {
        let on_cpu = request(folder.path().join("k.cu"), &String::from_utf8_lossy(bytes), &["k"]);
        let on_gpu = Request { target: "sm_90".into(), ..on_cpu.clone() };
        _ = survey(&on_cpu);
        let prepare = |request, library| {
            compile(request, library, &[], |_| Ok((Image::default(), Vec::new()))).map(drop)
        };
        let outcome = prepare(&on_cpu, Library::System).and(prepare(&on_gpu, Library::StandIns));
        outcome.map_err(|error| error.to_string())
    };
    FuzzTarget { seeds, words: WORDS.to_vec(), inputs: 300, memory: 512 << 20, read }.fuzz();
}
