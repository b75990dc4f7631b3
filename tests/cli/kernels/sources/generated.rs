//! A generated program's kernel gives the same values without its host code as the whole file does.

use std::process::Command;

use crate::support::{Outcome, Project, launch};

const PROGRAMS: u64 = 6;

/// Ways in which a declaration decides a value, often though the kernel never names it. Each has
/// the declarations that are always there, the one that changes the value, and the value.
///
/// `@` is the rule's number, `$F` a function's qualifiers, `$A` and `$B` two arithmetic types, and
/// `$1` and `$2` two numbers.
const RULES: &[[&str; 3]] = &[
    ["$F int f@($A) { return $1; }", "$F int f@($B) { return $2; }", "f@(($B)1)"],
    [
        "template <class T> $F int f@(T) { return $1; }",
        "template <> $F int f@($B) { return $2; }",
        "f@(($B)1)",
    ],
    [
        "template <class T> struct S@ { static const int n = $1; };",
        "template <class T> struct S@<T *> { static const int n = $2; };",
        "S@<$A *>::n",
    ],
    [
        "template <class T> constexpr int v@ = $1;",
        "template <> constexpr int v@<$A> = $2;",
        "v@<$A>",
    ],
    [
        "template <class T> struct S@ { $F static int n() { return $1; } };",
        "template <> $F int S@<$A>::n() { return $2; }",
        "S@<$A>::n()",
    ],
    [
        "namespace n@ { struct S@ {}; } template <class T> $F int f@(T) { return $1; }",
        "namespace n@ { $F int f@(S@) { return $2; } }",
        "f@(n@::S@{})",
    ],
    [
        "$F int f@($A) { return $1; } namespace n@ { $F int f@($B) { return $2; } }",
        "using namespace n@;",
        "f@(($B)1)",
    ],
    [
        "$F int f@($A) { return $1; } namespace n@ { $F int f@($B) { return $2; } }",
        "using n@::f@;",
        "f@(($B)1)",
    ],
    [
        "enum E@ { e@ = $1 }; namespace n@ { $F int operator+(E@, E@) { return $2; } }",
        "using n@::operator+;",
        "e@ + e@",
    ],
    [
        "enum E@ { e@ = $1 }; struct R@ { $F operator int() const { return $2; } };",
        "$F R@ operator-(E@) { return {}; }",
        "-e@",
    ],
    [
        "struct R@ { $F operator int() const { return $2; } }; $F int operator\"\"_u@(const char *) { return $1; }",
        "$F R@ operator\"\"_u@(unsigned long long) { return {}; }",
        "7_u@",
    ],
    [
        "template <class T> struct S@ { T x; $F S@(T) : x() {} };",
        "S@(char) -> S@<long>;",
        "sizeof(S@('a'))",
    ],
    [
        "struct B@ { $F static int n() { return $1; } static const int m = 0; };",
        "struct Host@ : B@ { static int n() { return $2; } };",
        "B@::n() + B@::m",
    ],
    [
        "struct S@ {};",
        "template <> struct std::is_floating_point<S@> : std::true_type {};",
        "std::is_floating_point_v<S@>",
    ],
    [
        "",
        "namespace std { template <> struct is_integral<$A (*)[@ + 1]> : true_type {}; }",
        "std::is_arithmetic<$A (*)[@ + 1]>::value",
    ],
    [
        "struct Yes@ : std::true_type {};",
        "template <> struct std::is_floating_point<$A (*)[@ + 1]> : Yes@ {};",
        "std::is_arithmetic_v<$A (*)[@ + 1]>",
    ],
    [
        "template <class> struct Is@ : std::false_type {};",
        "template <> struct Is@<$A> { static constexpr bool value = true; };",
        "std::conjunction_v<Is@<$A>>",
    ],
    [
        "struct S@ { int x = $1; template <size_t> $F int get() const { return $2; } };",
        "template <> struct std::tuple_size<S@> { static constexpr size_t value = 1; }; template <> struct std::tuple_element<0, S@> { using type = int; };",
        "[] { auto [x] = S@{}; return x; }()",
    ],
    [
        "struct S@ { int x; $F bool operator==(S@) const { return true; } $F operator int() const { return x; } };",
        "using namespace std::rel_ops;",
        "S@{1} != S@{2}",
    ],
    [
        "namespace n@ { $F long gcd(long, long) { return $1; } }",
        "namespace n@ { using std::gcd; }",
        "n@::gcd(12, 18)",
    ],
    [
        "namespace n@ { $F long lcm(long, long) { return $1; } } namespace m@ { using namespace n@; }",
        "namespace m@ { using namespace std; }",
        "[] { using namespace m@; return lcm(4, 6); }()",
    ],
    ["", "void count@(int &n) { n = __COUNTER__; }", "__COUNTER__"],
    [
        "",
        "_Pragma(\"pack(push, 1)\") struct Host@ { char c; _Pragma(\"pack(pop)\") };",
        "[] { struct S { char c; int n; }; return sizeof(S); }()",
    ],
    [
        "const int c@ = $1; namespace n@ { template <class T> struct S { static const int n = c@; }; }",
        "namespace n@ { const int c@ = $2; template <> struct S<$A> { static const int n = c@; }; }",
        "n@::S<$A>::n",
    ],
    [
        "namespace o@ { const int c@ = $1; } namespace n@ { using namespace o@; }",
        "namespace n@ { constexpr int a@ = SEVEN < 64, c@ = $2, b@ = SEVEN > 64; }",
        "n@::c@",
    ],
    [
        "namespace o@ { const int c@ = $1; } namespace n@ { using namespace o@; }",
        "namespace n@ { const int a@ = 3, (c@) = $2; }",
        "n@::c@",
    ],
    [
        "namespace o@ { const int c@ = $1; } namespace n@ { using namespace o@; }",
        "namespace n@ { const int ((c@)){$2}; }",
        "n@::c@",
    ],
    [
        "namespace o@ { const int c@ = $1; } namespace n@ { using namespace o@; }",
        "namespace n@ { constexpr size_t (c@) = $2; }",
        "n@::c@",
    ],
    [
        "namespace o@ { const int c@ = $1; } namespace n@ { using namespace o@; }",
        "namespace n@ { constexpr size_t (c@){$2}; }",
        "n@::c@",
    ],
    [
        "namespace o@ { const int c@ = $1; } namespace n@ { using namespace o@; }",
        "namespace n@ { enum { a@ = SEVEN < 64, c@ = $2, b@ = SEVEN > 64 }; }",
        "n@::c@",
    ],
    [
        "const int c@ = $1; struct S@ { static constexpr int a = SEVEN < 64, c@ = $2, b = SEVEN > 64; $F static int n() { return c@; } };",
        "",
        "S@::n()",
    ],
    [
        "struct S@ {}; template <class T, class = void> struct Prints@ : std::false_type {}; template <class T> struct Prints@<T, std::void_t<decltype(std::declval<std::ostream &>() << T())>> : std::true_type {};",
        "std::ostream &operator<<(std::ostream &out, const S@ &) { return out; }",
        "Prints@<S@>::value",
    ],
    [
        "struct S@ {}; template <class T> $F auto f@(T t) -> decltype(std::declval<std::istream &>() >> t, 0) { return $1; } $F int f@(...) { return $2; }",
        "std::istream &operator>>(std::istream &in, S@ &) { return in; }",
        "f@(S@{})",
    ],
];

/// Conditions that only a standard header or the compiler decides.
const CONDITIONS: &[&str] = &[
    "defined(__cpp_lib_optional)",
    "__cpp_lib_variant >= 201606",
    "defined(EINVAL)",
    "_POSIX_VERSION > 0",
    "!defined(__cpp_lib_any)",
    "UINTPTR_MAX > 0xffffffff",
    "__SIZEOF_INT__ == 4",
    "HAS(<optional>) && !HAS(\"absent.h\")",
];

/// Every program includes the first entry, and a random choice of the others.
const HEADERS: &[&str] = &[
    "<cstdint>\n#include <cstdio>\n#include <iosfwd>\n#include <numeric>\n#include <type_traits>\n#include <utility>",
    "<optional>",
    "<variant>",
    "<any>",
    "<cerrno>",
    "<unistd.h>",
];

/// Ways to place the declarations `$D` in a file. `$C` is one of [`CONDITIONS`].
const PLACES: &[&str] = &[
    "$D",
    "#if $C\n$D\n#endif",
    "#if $C\nint unused@;\n#else\n$D\n#endif",
    "#define BOTH@(...) __VA_ARGS__ void host@() { std::puts(\"host\"); }\nBOTH@($D)",
    "extern \"C++\" { $D }",
    "#include \"sub/part@.h\"",
];

/// Ways for the kernel to get the value `$V`: a declaration, and the expression that uses it.
const USES: &[[&str; 2]] = &[
    ["", "$V"],
    ["int use@() { return $V; }", "use@()"],
    ["template <class> __device__ int use@() { return $V; }", "use@<void>()"],
    ["struct Use@ { int n = $V; void show() { std::puts(\"host\"); } };", "Use@().n"],
    ["struct Use@ { operator int() const; }; Use@::operator int() const { return $V; }", "Use@()"],
    ["#define USE@ ($V)", "USE@"],
    ["int use@() { return $V; } Bomb local@;", "[] { int local@ = use@(); return local@; }()"],
];

const QUALIFIERS: &[&str] =
    &["inline", "constexpr", "__device__ inline", "__host__ __device__ constexpr"];
const TYPES: &[&str] = &["char", "short", "unsigned", "long", "float", "double"];

/// The start of every program. Unless `WHOLE` is defined, its launch does not compile as C++ and a
/// `Bomb` traps when it is constructed, so the kernel runs only if the host code is removed.
const START: &str = "#define HAS __has_include
constexpr int SEVEN = 7;
#ifdef WHOLE
struct Bomb {};
#define LAUNCH(out) k(out)
#else
struct Bomb { Bomb() { __builtin_trap(); } };
#define LAUNCH(out) k<<<1, 1>>>(out)
#endif
";

struct Random(u64);

impl Random {
    fn below(&mut self, count: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % count
    }

    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())]
    }
}

/// Writes `k.hip` and its headers, and returns how many values the kernel stores.
fn generate(project: &Project, random: &mut Random) -> usize {
    let headers = HEADERS.iter().enumerate().filter(|(at, _)| *at == 0 || random.below(3) > 0);
    let mut text = String::from_iter(headers.map(|(_, header)| format!("#include {header}\n")));
    text += START;
    let mut values = Vec::new();
    for (number, &[always, change, value]) in RULES.iter().enumerate() {
        let (place, [declared, used]) = (random.pick(PLACES), random.pick(USES));
        let (qualifiers, condition) = (random.pick(QUALIFIERS), random.pick(CONDITIONS));
        let first_type = random.below(TYPES.len());
        let second_type = (first_type + 1 + random.below(TYPES.len() - 1)) % TYPES.len();
        let numbers = [2 + random.below(50), 100 + random.below(50)].map(|it| it.to_string());
        let fill = |pattern: &str| {
            (pattern.replace("$D", change).replace("$V", value).replace("$C", condition))
                .replace("$F", qualifiers)
                .replace("$A", TYPES[first_type])
                .replace("$B", TYPES[second_type])
                .replace("$1", &numbers[0])
                .replace("$2", &numbers[1])
                .replace('@', &number.to_string())
        };
        project.write(&fill("sub/part@.h"), fill("#if HAS(\"part@.h\")\n$D\n#endif\n"));
        text += &fill(&[always, place, declared, ""].join("\n"));
        values.push(fill(used));
    }
    let stores = values.iter().enumerate().map(|(at, value)| format!("  out[{at}] = {value};\n"));
    text += &format!("__global__ void k(int *out) {{\n{}}}\n", String::from_iter(stores));
    text += &format!(
        "int main() {{ int out[{}]; LAUNCH(out); for (int n : out) std::printf(\"%d,\", n); }}\n",
        values.len()
    );
    project.write("k.hip", text);
    values.len()
}

#[test]
fn a_kernel_means_what_it_does_in_the_untouched_file() {
    for seed in 0..PROGRAMS {
        let project = Project::new();
        let count = generate(&project, &mut Random(seed));
        let as_plain_cpp = ["-DWHOLE", "-D__global__=", "-D__device__=", "-D__host__="];
        let rest = ["-std=c++17", "-w", "-x", "c++", "k.hip", "-o", "whole"];
        project.tool("c++", &[&as_plain_cpp[..], &rest].concat()).exits(0);
        let expected =
            Outcome::of(&mut Command::new(project.path("whole"))).exits(0).stdout.clone();

        let spec = format!(
            "[modules.m]\nsource = 'k.hip'\n[buffers]\nout = {{ type = 'i32', len = {count}, init = -1 }}\n\
             {}[[expect]]\nbuffer = 'out'\nequals = [{expected}]\n",
            launch("k", "'out'")
        );
        let outcome = project.write("spec.toml", spec).run(&[]);
        let (program, said) = (project.read("k.hip"), &outcome.stdout);
        assert_eq!(outcome.statuses(), ["pass"], "seed {seed}:\n{program}\n{said}");
    }
}
