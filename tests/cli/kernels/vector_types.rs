//! Vector types and 16-bit floats follow each vendor's rules, and give way to a source's own.

use crate::support::{Outcome, Project};

/// Runs the kernel `k` of `source`, which must write `expected`.
fn run(file: &str, source: &str, keys: &str, expected: &[f32]) -> Outcome {
    let project = Project::with_spec(&format!(
        "[modules.m]\nsource = '{file}'\n{keys}\n\
         [buffers.out]\ntype = 'f32'\nlen = {}\n\
         [[steps]]\nlaunch = 'k'\ngrid = 1\nblock = 1\nargs = ['out']\n\
         [[expect]]\nbuffer = 'out'\nequals = {expected:?}",
        expected.len()
    ));
    project.write(file, source).run(&[])
}

#[test]
fn vectors_are_built_as_the_sources_vendor_builds_them() {
    let cuda = "__global__ void k(float2 *out) {
        float2 zeros[2] = {0};
        out[0] = float2{1}, out[1] = zeros[1], out[2] = {.x = 2, .y = 3};
    }";
    run("k.cu", cuda, "", &[1.0, 0.0, 0.0, 0.0, 2.0, 3.0]).is("pass");

    let hip = "#include <hip/hip_runtime.h>
    __global__ void k(float2 *out) {
        const int3 three(4, 5.5, 6u);
        out[0] = float2{1}, out[1] = float2(three.y, float4(7).w), out[2] = {three.x, int1(8).x};
    }";
    for file in ["k.hip", "ported.cu"] {
        run(file, hip, "", &[1.0, 1.0, 5.0, 7.0, 4.0, 8.0]).is("pass");
    }
}

#[test]
fn a_sources_own_operator_wins_though_it_is_a_template_or_converts_a_scalar() {
    let source = "
    __device__ float2 operator*(float2 a, float b) { return {a.x * b, -1}; }
    template <class T> __device__ T operator+(const T &a, const T &) { return a; }
    namespace mine { __device__ void operator-=(float2 &a, double) { a.y = 9; } }
    using namespace mine;
    __global__ void k(float2 *out) {
        float2 a = {1, 2};
        out[0] = a * 2, out[1] = a + a, out[2] = a * a, a -= 1.0f, out[3] = a;
        out[4] = {float(a == a && a != 1), float(1 == a)};
    }";
    for standard in ["c++17", "c++20"] {
        let keys = format!("options = ['-std={standard}']");
        run("k.hip", source, &keys, &[2.0, -1.0, 1.0, 2.0, 1.0, 4.0, 1.0, 9.0, 1.0, 0.0])
            .is("pass");
    }
}

#[test]
fn a_source_may_have_its_own_vectors_half_and_short_macros() {
    let own = "
    struct float3 { float only; };
    typedef float half;
    __global__ void k(half *out) { *out = float3{sizeof(float3)}.only; }";
    run("k.hip", own, "", &[4.0]).is("pass");

    let source = "__global__ void k(float2 *out) { *out = make_float2(X, Y) + a; }";
    run("k.hip", source, "defines = { X = '1', Y = '2', a = '3' }", &[4.0, 5.0]).is("pass");
}

#[test]
fn a_sources_own_half_functions_win_and_a_buffer_of_another_type_is_refused() {
    let own = "#include <cuda_fp16.h>
    __device__ half atomicAdd(half *, half) { return 7; }
    __device__ half operator+(const half &, const half &) { return 8; }
    __global__ void k(float *out) {
        half h = 1;
        out[0] = atomicAdd(&h, h), out[1] = h + h;
    }";
    run("k.cu", own, "", &[7.0, 8.0]).is("pass");

    for number in ["nv_half", "__nv_half", "nv_bfloat16"] {
        let source = format!("#include <cuda_bf16.h>\n__global__ void k({number} *) {{}}");
        let outcome = run("k.cu", &source, "", &[0.0]);
        let message = outcome.is("invalid").diagnostics()[0]["message"].to_string();
        assert!(message.contains("but `out` holds f32"), "{message}");
    }
}
