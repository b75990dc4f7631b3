//! Tests of the text that a compiler would be given. They run no compiler.

use std::cell::RefCell;

use proptest::prelude::*;

use super::flat::flatten;
use super::{Library, compile};
use crate::module::testing::request;
use crate::module::{Image, Request};

/// The source that the compiler is first given for `request`, and the preamble put before it.
fn prepared(request: &Request) -> (String, String) {
    let seen = RefCell::new(Default::default());
    let outcome = compile(request, Library::System, &[], |prepared| {
        seen.replace((prepared.request.source.text.clone(), prepared.preamble.clone()));
        Ok((Image::default(), Vec::new()))
    });
    outcome.unwrap();
    seen.into_inner()
}

fn text(source: &str) -> String {
    prepared(&request("/k.hip", source, &[])).0
}

/// What stands between `«` and `»` must be blanked, and all else must stay where it is.
#[track_caller]
fn blanks(marked: &str) {
    let blank = |part: &str| part.replace(|c: char| !c.is_whitespace(), " ");
    let parts = marked.split(['«', '»']).enumerate();
    let expected: String =
        parts.map(|(at, part)| if at % 2 == 1 { blank(part) } else { part.to_owned() }).collect();
    assert_eq!(text(&marked.replace(['«', '»'], "")), expected);
}

#[test]
fn what_device_code_does_not_reach_is_blanked_in_place() {
    blanks(
        "#include <vector>
«#include <cublas_v2.h>»
         namespace ops { const int n = 4; «int unused[] = {1, 2};» enum { A, B }; «enum C { D };»
           extern \"C\" { int twice(int); «void *load(const char *);» } }
         typedef struct Node *Link; struct Node { int x; }; using Pair = Node[2];
         int (*table[2])(int); «void (*hook)();» int ops::twice(int x) { return 2 * x; }
         __global__ void k(Link l, Pair p) { ops::twice(ops::n + ops::B + table[0](1)); }
         «TEST_CASE(\"}\", R\"x()\")x\") { auto f = [] __device__ () {}; }»
         «int main() try { k<<<1, 1>>>(); } catch (...) {}»",
    );
}

#[test]
fn a_local_does_not_keep_a_global_of_its_name() {
    blanks(
        "«int N, data, i, j, x, size, sum; void reduce() {}» int a, b, MASK; int later;
         struct S { int size; __device__ int get() { return size; } };
         template <int N> __global__ void reduce(const float *data, S s) {
           float sum = N, j = 0; int list[] = {a * b, a & MASK};
           for (int i = 0; i < N; ++i) sum += data[i] + j + threadIdx.x;
           for (int later = 0;;) {} sum += later;
         }",
    );
}

#[test]
fn a_class_keeps_its_data_and_what_cxx_calls_implicitly() {
    blanks(
        "struct S { S() : a{1}, b(2) {} ~S(); int a, b; «void save() {} static S shared;»
           virtual void f(); int *begin(); operator int() const; int used() { return 1; }
           «friend std::ostream &operator<<(std::ostream &, S);» } «instance»;
         S::~S() {} void S::f() {} «S S::shared;» S operator-(S) { return {}; }
         «struct Host { int used(); }; int Host::used() {} Host operator-(Host) {}»
         __device__ int g(S s) { return s.used(); }",
    );
}

#[test]
fn a_comparison_hides_no_declared_name() {
    blanks(
        "«int acc;» const int n = 1; enum { A = n < 2, B, C = n > 2 };
         template <bool small = n < 2, int size = 4> struct S {};
         template <bool small = n < 2> struct Last {}; «template <bool small = n < 2> int host() {}»
         __device__ int g(S<> s, Last<>) { float lo = n < 8, acc, hi = n > 8; return acc + B; }",
    );
}

#[test]
fn a_pragma_is_blanked_with_its_function_unless_it_affects_later_code() {
    blanks(
        "«void host() {\n#pragma unroll»\n#pragma pack(1)\n#define N 1\n«for (;;); }»
         #pragma clang fp contract(off)\n«#pragma omp declare simd\nint f();»
         __device__ void g() {\n#pragma unroll\nfor (;;); }",
    );
}

#[test]
fn a_macro_that_makes_host_and_device_code_is_written_out() {
    let source = "#define MAKE(name, ...) __global__ void k_##name(__VA_OPT__(int,) int) { \
                  f(#name, ##__VA_ARGS__); } void run_##name() { k_##name<<<1, 1>>>(); }
                  MAKE(a)\nMAKE(b,\n2)\n__device__ int last;";
    let text = text(source);
    assert_eq!(
        Vec::from_iter(text.lines().skip(1).map(str::trim)),
        [
            "__global__ void k_a ( int ) { f ( \"a\" ) ; }",
            "__global__ void k_b ( int , int ) { f ( \"b\" , 2 ) ; }",
            "",
            "__device__ int last;"
        ]
    );
}

#[test]
fn dynamic_shared_memory_moves_no_column() {
    let source = "__global__ void k() { extern __shared__ float tile[]; tile[0] = 1; }";
    assert_eq!(text(source).find("; tile[0]"), source.find("; tile[0]"));
    assert!(text(source).contains("float (&tile)[]=hipscen_shared"));
}

#[test]
fn the_standard_headers_stay_and_device_code_gets_those_that_it_lacks() {
    let source = "#include <iostream>\n#include <random>
                  __device__ int f(int x) { return std::min(x, INT_MAX); }
                  void host() { std::cout << std::numeric_limits<int>::max(); }";
    let (text, preamble) = prepared(&request("/k.hip", source, &[]));
    let includes = Vec::from_iter(preamble.lines().filter_map(|it| it.strip_prefix("#include ")));
    assert_eq!(includes, ["<climits>", "<algorithm>"]);
    assert!(text.starts_with("#include <iostream>\n#include <random>"), "{text}");
}

#[test]
fn a_specialisation_of_a_standard_template_stays_if_its_arguments_do() {
    blanks(
        "struct Used {}; «struct Host {};» struct Yes { static constexpr bool value = true; };
         namespace std { template <> struct is_signed<Used> : Yes {}; «template <> struct is_signed<Host> {};» }
         template <> struct std::is_signed<float2> : Yes {};
         template <class T> constexpr bool std::is_signed_v<T **> = true;
         namespace tests { «template <> struct Printer<float2> {};» }
         __device__ void f(Used) {}",
    );
}

#[test]
fn a_flat_source_has_the_overloads_of_a_branch_that_its_compiler_may_take() {
    let source = "__device__ int f(double); constexpr int f(float) { return 1; } void host();
                  __global__ void k(int *y) {\n#ifdef __cpp_lib_any\n*y = f(1.f);\n#endif\n}";
    let flat = flatten(&request("/k.hip", source, &[]), "/".as_ref(), |_| false).unwrap();
    assert!(flat.text.contains("f(float)") && !flat.text.contains("host"), "{}", flat.text);
}

#[test]
fn what_grows_or_nests_without_end_goes_to_the_compiler_as_it_is() {
    let wide = format!("#define A {}\n#define B {}\nB", "1 ".repeat(2000), "A ".repeat(2000));
    for source in [
        wide,
        format!("#define F(x) x\n{}{}", "F(".repeat(500), ")".repeat(500)),
        "#if 1\n".repeat(500) + &"#endif\n".repeat(500),
        format!("#if {}1\n#endif", "(".repeat(100_000)),
        "namespace a {".repeat(20_000) + &"}".repeat(20_000),
    ] {
        assert_eq!(text(&source), source);
    }
}

#[test]
fn a_source_may_start_with_parentheses() {
    assert_eq!(text("() {} {}").len(), "() {} {}".len());
}

proptest! {
    #[test]
    fn preparing_any_text_keeps_its_line_count(parts in prop::collection::vec(prop::sample::select(&[
        "\n", "\n#if a\n", "\n#else\n", "\n#endif\n", "\n#define a(", "\n#define b ", "\n#pragma ",
        "\n#include ", "#", "##", "...", "__VA_OPT__", "a", "b", "(", ")", "()", "{", "}", "{}", "[]",
        "<", ">", ";", ",", ":", "::", "=", "~", "\"", "/*", "\\", "R\"(", "struct", "enum", "template",
        "operator", "namespace", "using", "extern", "__shared__", "__global__", "asm", "for", "try",
        "catch", "typedef", "static", "<<<",
    ][..]), 0..24)) {
        let source = parts.join(" ");
        prop_assert_eq!(text(&source).matches('\n').count(), source.matches('\n').count());
    }
}
