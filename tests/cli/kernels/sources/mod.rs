//! Unedited source files: their host code is removed, and code that the CPU cannot run is a skip.

mod generated;
mod headers;

use crate::support::{Outcome, Project, in_repository, launch};

const FAILS: &str = "[[expect]]\nbuild = 'm'\nfails = true\n";
const BUILDS: &str = "[[expect]]\nbuild = 'm'\nabsent = ['warning']\n";
/// Host code that no compiler accepts here, so a source with it compiles only once that is removed.
const HOST: &str = "\nint main() { k<<<1, 1>>>(nullptr); }\n";

fn project(source: &str, rest: &str) -> Project {
    let project = Project::with_spec(&format!("[modules.m]\nsource = 'k.hip'\n{rest}"));
    project.write("k.hip", format!("{source}{HOST}"));
    project
}

/// The tables that launch `kernel`, and require it to leave `value` in its buffer.
fn gives(kernel: &str, value: i32) -> String {
    let buffer = "[buffers]\nout = { type = 'i32', len = 1 }\n";
    let launch = launch(kernel, "'out'");
    format!("{buffer}{launch}shared = 64\n[[expect]]\nbuffer = 'out'\nequals = [{value}]\n")
}

fn run(source: &str, rest: &str) -> Outcome {
    project(source, rest).run(&[])
}

#[test]
fn overloads_specialisations_and_operators_keep_their_meaning() {
    let source = "#include <iostream>
        struct V { int x; virtual int get_x() const { return 0; } };
        struct W : V { W(int v); int get_x() const { return x; } void show() { std::cout << x; } };
        W::W(int v) { x = v; }
        int operator+(const V &a, int b) { return a.get_x() + b; }
        __device__ int pick(double) { return 0; }
        int pick(float) { return 10; }
        int pick(const char *name) { return hipGetDeviceCount(name); }
        template <class T> struct Unit { static const int value = 0; };
        template <> struct Unit<char> { static const int value = 100; };
        int kind_char() { return 1000; }
        #define KIND(type) kind_##type()
        __global__ void k(int *out) { *out = W(1) + pick(1.f) + Unit<char>::value + KIND(char); }";
    run(source, &gives("k", 1111)).is("pass");
}

#[test]
fn a_host_object_is_never_constructed() {
    let source = "struct Bomb { Bomb() { __builtin_trap(); } static const int fuse = 7; } first;
        Bomb out, size;
        __global__ void k(int *out) { const int size = Bomb::fuse; *out = size; }";
    run(source, &gives("k", 7)).is("pass");
}

#[test]
fn the_compilers_own_macros_decide_which_preprocessor_branch_is_taken() {
    let source = "#ifdef __SIZEOF_INT__
        int helper() { return 1; } void host() { hipFree(0); }
        #else
        it's prose {
        #endif
        #if __SIZEOF_INT__ != 4
        __global__ void k(long *out) { asm(\"exit;\");
        #else
        __global__ void k(int *out) {
        #endif
        *out = helper(); }";
    run(source, &gives("k", 1)).is("pass");
}

#[test]
fn only_errors_in_device_code_count() {
    let kernel = "__global__ void k(int *out) { *out = 1; }";
    let sound = format!("void host() {{ oops; }}\n{kernel}");
    run(&sound, BUILDS).is("pass");
    run(&sound, FAILS).is("fail").says("expect::build", "must not compile");
    for wrong in [
        "__device__ void unused() {\noops; }",
        "int helper() {\nreturn oops; }\nstatic __global__ void other() { helper(); }",
        "__device__ int f(double);\nint f(float) { oops; }\nstatic __global__ void g() { f(1.f); }",
        "__globl__ void\nother(int *out) { *out = threadIdx.x; }",
        "template <int N> __global__ void t() {\nstatic_assert(N); }\ntemplate void t<0>();",
        "\nstatic_assert(sizeof(int) == 3);",
    ] {
        let line = if wrong.contains("__globl__") { "k.hip:1" } else { "k.hip:2" };
        run(&format!("{wrong}\n{kernel}"), BUILDS).is("invalid").says("kernel::compile", line);
    }
}

#[test]
fn a_broken_declaration_is_not_replaced_by_another_of_its_name() {
    let kernel = "__global__ void k(int *out) { *out = f(); }";
    for source in [
        "using T = int; namespace a { using T = oops; __device__ int f() { return sizeof(T); } } using a::f;",
        "struct S {}; namespace a {\nstruct S { oops x; };\n__device__ int f() { return sizeof(S); } } using a::f;",
        "__device__ int g(double) { return 1; }\nconstexpr int g(cuuint32_t) { return 2; }\n__device__ int f() { return g(1u); }",
        "template <class> struct S { static int n() { return 1; } };\ntemplate <> int S<int>::n() { return oops; }\n__device__ int f() { return S<int>::n(); }",
        "#include <type_traits>\ntemplate <> struct std::is_integral<int *> : oops {};\n__device__ int f() { return std::is_arithmetic_v<int *>; }",
    ] {
        run(&format!("{source}\n{kernel}"), &gives("k", 1))
            .is("invalid")
            .says("kernel::compile", "");
    }
}

#[test]
fn an_error_is_not_hidden_by_a_branch_that_only_the_untouched_file_takes() {
    let project = Project::with_spec(&format!("[modules.m]\nsource = 'k.cu'\n{BUILDS}"));
    project.write("k.cu", "__global__ void k() {\n#ifdef __CUDACC__\noops;\n#endif\n}");
    project.run(&[]).is("invalid").says("kernel::compile", "oops");
}

#[test]
fn a_header_loses_its_host_code_and_keeps_its_name_and_lines() {
    let project = project("#include \"lib/a.h\"\n#include \"lib/a.h\"", &gives("k", 5));
    project.write("lib/a.h", "#pragma once\n#include \"b.h\"\nvoid host() { hipFree(0); }");
    let header = |body: &str| {
        let kernel = format!("__global__ void k(int *out) {{\n{body} }}");
        project.write("lib/b.h", [b"// caf\xe9\n", kernel.as_bytes()].concat()).run(&[])
    };
    header("*out = 5;").is("pass");
    header("*out = 6;").is("fail");
    header("oops;").is("invalid").says("kernel::compile", "lib/b.h:3");
}

#[test]
fn a_missing_header_is_an_error_until_it_is_skipped() {
    let source =
        "#include <suite/macros.h>\nREGISTER(k)\n__global__ void k(int *out) { *out = 2; }";
    let outcome = run(source, &gives("k", 2));
    outcome.is("invalid").says("kernel::compile", "suite/macros.h");
    assert!(outcome.stdout.contains("`skip_includes`"));
    run(source, &format!("skip_includes = ['suite/*']\n{}", gives("k", 2))).is("pass");
}

#[test]
fn every_spelling_of_dynamic_shared_memory_is_one_block() {
    let source = "extern __shared__ int whole[]; extern __shared__ int whole[];
        struct Other { int whole; };
        template <class T> __device__ T &at(int i) {
          __shared__ extern alignas(8) T a[], b[][2];
          return i % 2 ? a[i] : b[i / 2][0];
        }
        __device__ int hidden(int whole) { return whole; }
        __global__ void k(int *out) {
          HIP_DYNAMIC_SHARED(int, cells)
          extern __shared__ char *pointers[];
          const auto set = [](int i, int value) { cells[i] = value; };
          set(0, 1); at<int>(1) = 20; at<int>(2) = 300;
          *out = whole[0] + whole[1] + Other{whole[2]}.whole + hidden(4000) + sizeof *pointers;
        }";
    run(source, &gives("k", 4329)).is("pass");
}

#[test]
fn code_that_the_cpu_cannot_run_is_a_skip_only_if_the_kernel_reaches_it() {
    let source = "#include <cub/cub.cuh>
        inline __device__ int lane() { int id; asm(\"mov.u32 %0, %laneid;\" : \"=r\"(id)); return id; }
        __global__ void ptx(int *out) { *out = lane(); }
        __global__ void fetch(int *out) { *out = tex1Dfetch<int>(*out, 0); }
        __global__ void amd(int *out) { *out = __builtin_amdgcn_readfirstlane(1); }
        __global__ void scan(int *out) { cub::WarpExchange<int, 1> scan; }
        __global__ void nested(int *out) { ptx<<<1, 1>>>(out); }
        template <bool Fast> __global__ void k(int *out) {
          asm volatile(\"\" : \"+v\"(*out));
          if constexpr (Fast) *out = lane(); else *out = 3;
        #ifdef __CUDA_ARCH__
          asm(\"trap;\");
        #endif
        }";
    run(source, &gives("k<false>", 3)).is("pass");
    for (kernel, reason) in [
        ("ptx", "inline assembly, at k.hip:2"),
        ("k<true>", "inline assembly, at k.hip:2"),
        ("fetch", "a texture (`tex1Dfetch`), at k.hip:4"),
        ("amd", "(`__builtin_amdgcn_readfirstlane`), at k.hip:5"),
        ("scan", "CUB (`cub::WarpExchange`), at k.hip:6"),
        ("nested", "a launch from a kernel, at k.hip:7"),
    ] {
        run(source, &gives(kernel, 0)).is("skip").says("skip::construct", reason);
    }
    run(source, FAILS).is("skip");
    let unused = "__device__ int operator+(int2, float) { return tex1D<int>(0, 0); }";
    run(&format!("{unused}\n{source}"), &gives("k<false>", 3)).is("pass");
}

#[test]
fn a_built_suite_skips_as_a_compile_does() {
    let project = project("__global__ void k(int *) { asm(\"trap;\"); }", &gives("k", 0));
    project.hipscen(&["build", "--target", "cpu", "--out", "built", "."]);
    project.run(&["--built", "built"]).is("skip").says("skip::construct", "at k.hip:1");
}

#[test]
fn cubs_collectives_and_thrusts_tuples_run_and_are_free_of_races() {
    let spec = in_repository("tests/gpu/libraries.toml");
    Project::new().run(&[&spec]).is("pass");
    Project::new().run(&[&spec, "--sanitize", "--warp-size", "32"]).is("pass");
}

#[test]
fn a_reduction_has_a_result_only_in_its_first_thread() {
    let source = "#include <hipcub/hipcub.hpp>
        using namespace hipcub;
        __global__ void k(int *out) {
          const int sum = BlockReduce<int, 2>().Sum(3);
          if (threadIdx.x == 1) *out = sum;
        }";
    run(source, &gives("k", -1).replace("block = 1", "block = 2")).is("pass");
}
