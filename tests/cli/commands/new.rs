//! `hipscen new`.

use crate::support::Project;

fn with_source(name: &str, source: &str) -> Project {
    let project = Project::new();
    project.write(name, source);
    project
}

#[test]
fn a_new_spec_passes_only_once_it_is_filled_in() {
    let project = with_source(
        "src/saxpy.cu",
        r#"#include <helper_cuda.h>
        typedef float real;
        __global__ void saxpy(int n, real a, real *x, const real *y, real *out) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < n) out[i] = a * x[i] + y[i];
        }
        int main() { checkCudaErrors(cudaDeviceSynchronize()); }"#,
    );
    project.hipscen(&["new", "src/saxpy.cu", "-o", "specs/s.toml"]).exits(0).prints("specs/s.toml");
    let scaffold = project.read("specs/s.toml");
    assert!(scaffold.contains(r#"source = "../src/saxpy.cu""#), "{scaffold}");
    assert!(scaffold.contains("out = { type = \"f32\", len = \"n\" }\n"), "{scaffold}");
    for flags in [&[][..], &["--bless"]] {
        project.run(flags).is("invalid").says("expr::unknown_name", "still to be filled in");
    }
    let filled = |formula| scaffold.replace("equals = \"TODO\"", &format!("equals = '{formula}'"));
    project.write("specs/s.toml", filled("a * x[i] + y[i]")).run(&[]).is("pass");
    project.write("specs/s.toml", filled("a * y[i] + x[i]")).run(&[]).is("fail");
    project.write("specs/s.toml", &scaffold[..scaffold.find("[[expect]]").unwrap()]);
    assert_ne!(project.run(&[]).exit, Some(0));
}

#[test]
fn every_kind_of_kernel_gets_a_launch_that_runs() {
    let project = with_source(
        "a ${b} \"é\".hip",
        "namespace ops {
          template <class T, int Block> __global__ void sum(T *total, const T *in) {
            extern __shared__ T partial[];
            partial[threadIdx.x] = in[blockIdx.x * Block + threadIdx.x];
            atomicAdd(total, partial[threadIdx.x]);
          }
        }
        __global__ void flip(float4 *out, const float4 in[], unsigned width, bool) {
          int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
          out[x * width + y] = in[y * width + x];
        }
        __global__ void bump(int *i) { ++i[threadIdx.x]; }
        __global__ void bump(double *i) { i[threadIdx.x] *= 2; }",
    );
    let scaffold = project.hipscen(&["new", "a ${b} \"é\".hip", "-o", "-"]).exits(0).stdout.clone();
    assert_eq!(scaffold.matches("equals = \"TODO\"").count(), 4, "{scaffold}");
    let parts = scaffold.split("equals = \"TODO\"").enumerate();
    let filled = parts.map(|(k, part)| match k {
        0 => part.to_owned(),
        _ => format!("equals = {{ snapshot = '{k}.npy' }}{part}"),
    });
    // The blocks of `bump` all write the same elements.
    let filled = String::from_iter(filled).replace("n = 1024", "n = 256");
    project.write("spec.toml", filled).run(&["--bless"]).is("pass").prints("Recorded 4 snapshots");
}

#[test]
fn one_kernel_can_be_chosen_and_unknown_values_are_marked_todo() {
    let project = with_source(
        "k.hip",
        "struct Box { int w; float h; };
        #ifdef WANTED
        template <class T> __global__ void f(T *device, Box box, Box *boxes) { device[0] = box.w; }
        #endif
        __global__ void other() {}
        template <class T> __global__ void picky(T *a) { *a = *a % 2; }",
    );
    project
        .hipscen(&["new", "k.hip", "-DWANTED", "--kernel", "f<short>", "-o", "-"])
        .exits(0)
        .prints("device_2 = { type = \"i16\"")
        .prints("boxes = { type = \"u8\", len = \"TODO\" }")
        .prints(r#"args = ["device_2", "TODO", "boxes"]"#);
    project
        .hipscen(&["new", "k.hip", "-o", "-"])
        .exits(0)
        .prints("that = \"TODO\"")
        .prints("# Left out: `picky<float>`");
    project.hipscen(&["new", "k.hip", "--kernel", "othr"]).exits(2).prints("`other`");
}

#[test]
fn a_refusal_writes_nothing() {
    let project = with_source("broken.hip", "__global__ void f(int *a) {\n  a[0] = nonsense;\n}");
    project.write("host.cpp", "int main() {}").write("host.toml", "mine");
    project.hipscen(&["new", "broken.hip"]).exits(2).prints("nonsense").prints("broken.hip:2");
    project.hipscen(&["new", "missing.hip"]).exits(2).prints("cannot read missing.hip");
    project.hipscen(&["new", "host.cpp", "-o", "-"]).exits(2).prints("no `__global__` function");
    project.hipscen(&["new", "host.cpp"]).exits(2).prints("exists already");
    assert_eq!(project.read("host.toml"), "mine");
    assert!(!project.path("broken.toml").exists());
}

#[test]
fn a_missing_header_that_may_decide_a_kernel_is_not_skipped() {
    let source = "#include <log.h>
        #ifdef VERBOSE
        void host() { log_all(); }
        #endif
        #ifndef LOGGED
        #define LOGGED 0
        #endif
        #define SCALE (2 * V)
        __global__ void k(int *y) { *y = SCALE; }
        #include <last.h>";
    let scaffold = |source: &str| {
        let project = with_source("k.hip", source);
        project.hipscen(&["new", "k.hip"]).exits(0);
        let scaffold = project.read("k.toml");
        project.write(
            "k.toml",
            scaffold.replace("equals = \"TODO\"", "equals = 2").replace("1024", "1"),
        );
        (scaffold, project.run(&[]))
    };
    let (text, outcome) = scaffold(&format!("#define V 1\n{source}"));
    assert!(text.contains(r#"skip_includes = ["log.h", "last.h"]"#), "{text}");
    outcome.is("pass");
    let (text, outcome) = scaffold(&source.replace("LOGGED 0", "V 1").replace("LOGGED", "V"));
    assert!(text.contains("# TODO: log.h was not found, and may define `V`"), "{text}");
    assert!(text.contains(r#"skip_includes = ["last.h"]"#), "{text}");
    outcome.is("invalid").says("kernel::compile", "log.h");
}
