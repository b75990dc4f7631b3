//! No pass and no saved file depends on unwritten memory. A case runs again with other fillers
//! only if it could read some.

use crate::support::{Project, on_stand_in, run_exported, shell};

/// A spec that launches `k(y, x)` on four threads. `x` holds 1 to 4, and `y` has no `init`.
fn spec(kind: &str, code: &str, rest: &str) -> String {
    format!(
        "[modules.m]\ncode = '''\ntypedef {kind} T;\n{code}'''\n[buffers]\n\
         x = {{ type = '{kind}', len = 4, init = 'i + 1' }}\ny = {{ type = '{kind}', len = 4 }}\n\
         [[steps]]\nlaunch = 'k'\ngrid = 1\nblock = 4\nargs = ['y', 'x']\n{rest}"
    )
}

fn kernel(body: &str) -> String {
    format!("__global__ void k(T *y, const T *x) {{ const int i = threadIdx.x; {body} }}")
}

const EQUALS_X: &str = "[[expect]]\nbuffer = 'y'\nequals = 'x[i]'\n";

/// Runs a spec that must pass, and returns how many times its steps ran.
fn count_runs(project: Project, backend: &str, spec: &str) -> usize {
    let count = shell(&format!("echo >> {}", project.path("runs").display()));
    project.write("spec.toml", format!("{spec}{count}"));
    project.run_on(backend, &[]).is("pass");
    project.read("runs").len()
}

#[test]
fn a_case_runs_again_only_if_its_kernel_could_read_unwritten_memory() {
    let helper = "__device__ T same(T value) { return value; }";
    // A kernel, and its runs on a GPU and on the CPU, which also fills locals and shared memory.
    let rows = [
        (kernel("if (i < 4) y[i] = x[i] * x[i] / x[i];"), 1, 1),
        (kernel("y[3 - i] = fmaxf(x[3 - i], 0);"), 1, 1),
        (kernel("y[i] = x[i * 1];"), 1, 4),
        (kernel("y[i] = reinterpret_cast<const T &>(x[i]);"), 1, 4),
        (kernel("y[i] = *__builtin_addressof(x[i]);"), 1, 4),
        (kernel("T value; value = i + 1; y[i] = value;"), 1, 4),
        (kernel("__shared__ T s[4]; s[i] = i + 1; y[i] = s[i];"), 1, 4),
        (helper.to_owned() + &kernel("y[i] = same(x[i]);"), 1, 4),
        (kernel("y[i] = 0; y[i] += x[i];"), 4, 4),
        (kernel("T *own = y + i; *own = x[i];"), 4, 4),
        ("#define AT(p) (p)[i]\n".to_owned() + &kernel("AT(y) = x[i];"), 4, 4),
    ];
    for (code, on_a_gpu, on_the_cpu) in rows {
        let spec = spec("float", &code, EQUALS_X);
        let found =
            [count_runs(on_stand_in(), "hip", &spec), count_runs(Project::new(), "cpu", &spec)];
        assert_eq!(found, [on_a_gpu, on_the_cpu], "{code}");
    }
}

#[test]
fn a_macro_that_only_the_compiler_sees_cannot_hide_a_read() {
    let spec = spec("float", &kernel("y[i] = fmaxf(OLD, x[i]);"), EQUALS_X);
    let spec = spec.replace("[buffers]", "options = ['-Wp,-DOLD=y[i]']\n[buffers]");
    Project::with_spec(&spec).run(&[]).is("fail");
}

#[test]
fn a_case_runs_once_only_if_a_step_has_filled_the_whole_buffer() {
    let adds = spec("int", &kernel("atomicAdd(y + i, x[i]);"), EQUALS_X);
    let fill = |slice| format!("[[steps]]\nfill = 'y{slice}'\nvalue = 0\n[[steps]]");
    assert_eq!(count_runs(on_stand_in(), "hip", &adds.replace("[[steps]]", &fill(""))), 1);
    let smallest =
        spec("int", &kernel("y[i] = i == 3 && y[i] > 0 ? 4 : i == 3 ? 0 : x[i];"), EQUALS_X);
    let project = on_stand_in();
    project.write("spec.toml", smallest.replace("[[steps]]", &fill("[0..3]")));
    project.run_on("hip", &[]).is("fail");
}

#[test]
fn each_way_to_leave_a_local_unset_is_found_on_the_cpu() {
    let declarations = [
        ("float a;", "a"),
        ("float b = 0, a;", "a"),
        ("T a[2][3];", "a[1][2]"),
        ("float a[4] __attribute__((aligned(16)));", "a[3]"),
        ("volatile float a;", "a"),
        ("float4 a;", "a.z"),
        ("Pair a;", "a.second"),
        ("struct Own { float value; }; Own a;", "a.value"),
        ("union { float real; int bits; } a;", "a.real"),
        ("DECLARE(a);", "a"),
        ("float a, copy = a;", "copy"),
        ("float (*row)[4], a;", "a"),
        ("union { float a; int bits; };", "a"),
        ("struct Own { float value; __device__ ~Own() {} }; Own a;", "a.value"),
        ("float first = 0; if (float a; i < 4) first = a;", "first"),
        ("", "from_template<float>()"),
        ("", "from_lambda()"),
        ("", "from_helper()"),
        ("", "(*through_pointer)()"),
        ("", "[] { float a; return a; }()"),
        ("float first = 0; for (float a;;) { first = a; break; }", "first"),
    ];
    let start = "struct Pair { float first, second; };\n#define DECLARE(name) float name\n\
                 __device__ float from_helper() { float a; return a; }\n\
                 template <class U> __device__ U from_template() { U a; return a; }\n\
                 constexpr auto from_lambda = [] { float a; return a; };\n\
                 constexpr auto through_pointer = from_helper;\n";
    for (declaration, unset) in declarations {
        let body = format!("{declaration} y[i] = fmaxf({unset}, x[i]);");
        let spec = spec("float", &(start.to_owned() + &kernel(&body)), EQUALS_X);
        (Project::with_spec(&spec).run(&[]).is("fail"))
            .says("expect::mismatch", "with high values in unwritten memory")
            .says("run::unconfirmed", "passes with poison");
    }
}

#[test]
fn filling_locals_changes_nothing_that_is_set() {
    let code = "
        struct Counter { int count = 1; };
        struct Scale { __device__ void operator*(int) const {} };
        constexpr int one() { Counter counter{}, other; return counter.count * other.count; }
        __global__ void k(T *y, const T *x) {
          static_assert(one() == 1);
          int value = x[threadIdx.x], unset;
          Counter counter;
          float whole, fraction = modff(2.5f, &whole);
          value += whole + 2 * fraction - 3;
          Scale scale{};
          scale * value;
          unset = threadIdx.x > 9 ? 0 : counter.count * value;
          switch (unset) { case 1: int late; late = 1; value = late; break; default: value = unset; }
          y[threadIdx.x] = value;
        }";
    Project::with_spec(&spec("int", code, EQUALS_X)).run(&[]).is("pass");
}

#[test]
fn a_block_cannot_pass_on_the_shared_memory_that_an_earlier_one_left() {
    let code = "__global__ void k(T *y, const T *x) {
          __shared__ T held;
          if (blockIdx.x % 2 == 0) held = x[0];
          if (blockIdx.x == 1) y[threadIdx.x] = held + threadIdx.x;
        }";
    let spec = spec("int", code, EQUALS_X).replace("grid = 1", "grid = 65536");
    Project::with_spec(&spec).run(&[]).is("fail");
}

#[test]
fn an_unwritten_small_integer_fails_a_check_that_every_filler_meets() {
    let checks = [
        "buffer = 'y'\nall = 'y[i] != 77'",
        "that = 'y[3] != x[3]'",
        "buffer = 'y[3..4]'\nequals = 0\nabs = 100_000",
    ];
    for (kind, check) in
        ["unsigned char", "short"].into_iter().flat_map(|it| checks.map(|c| (it, c)))
    {
        let spec = spec(kind, &kernel("if (i < 3) y[i] = x[i];"), &format!("[[expect]]\n{check}"));
        let project = Project::with_spec(&spec);
        project.run(&[]).is("fail").says("expect::never_written", "`y[3]`");
        run_exported(&project, "spec.toml").exits(1).prints("y[3] was never written");
    }
}

#[test]
fn no_written_value_of_a_byte_is_taken_for_poison() {
    let spec =
        spec("unsigned char", &kernel("y[i] = i;"), "[[expect]]\nbuffer = 'y'\nall = 'y[i] == i'");
    let project = Project::with_spec(
        &spec.replace("len = 4 }", "len = 256 }").replace("block = 4", "block = 256"),
    );
    project.run(&[]).is("pass");
    run_exported(&project, "spec.toml").exits(0);
}

#[test]
fn an_exported_program_tries_each_filler() {
    for (kind, body) in [("float", "y[i] = fmaxf(y[i], x[i]);"), ("int", "y[i] = y[i] ? x[i] : 0;")]
    {
        let project = Project::with_spec(&spec(kind, &kernel(body), EQUALS_X));
        run_exported(&project, "spec.toml").exits(1).prints("in unwritten memory").prints("FAIL");
    }
}

#[test]
fn an_integer_that_is_expected_to_have_the_bits_of_poison_must_still_be_written() {
    let shown = Project::with_spec(&spec("unsigned", &kernel(""), EQUALS_X)).hipscen(&["export"]);
    let (_, poison) = shown.exits(0).stdout.split_once("y.poison(").unwrap();
    let poison = poison.split(')').next().unwrap();
    let check = format!("[[expect]]\nbuffer = 'y'\nequals = {poison}");
    for (body, status) in [(String::new(), "fail"), (format!("y[i] = {poison};"), "pass")] {
        Project::with_spec(&spec("unsigned", &kernel(&body), &check)).run(&[]).is(status);
    }
}

#[test]
fn save_leaves_no_file_that_depends_on_unwritten_memory() {
    let rows = [
        ("int", "if (i < 3) y[i] = x[i];"),
        ("unsigned char", "if (i < 3) y[i] = x[i];"),
        ("int", "y[i] += x[i];"),
        ("float", "y[i] = fmaxf(y[i], x[i]);"),
        ("float", "__shared__ T s[4]; y[i] = s[i] + 1;"),
        ("float", "y[i] = x[i + 1];"),
    ];
    for (kind, body) in rows {
        for check in ["true", "false"] {
            let rest = format!("[[steps]]\nsave = 'y'\nto = 'y.npy'\n[[expect]]\nthat = {check}");
            let project = Project::with_spec(&spec(kind, &kernel(body), &rest));
            project.run(&[]).is("fail").says("expect::never_written", "");
            assert!(!project.path("y.npy").exists(), "{body}");
        }
    }
}

#[test]
fn save_keeps_a_result_that_only_varies_from_run_to_run() {
    let rest = "[[steps]]\nsave = 'y'\nto = 'y.npy'\n[[expect]]\nthat = true";
    let project = Project::with_spec(&spec("long long", &kernel("*(y + i) = clock64();"), rest));
    project.run(&[]).is("pass");
    assert!(project.path("y.npy").exists());
}

#[test]
fn bless_records_nothing_that_depends_on_unwritten_memory() {
    let bodies = [
        "y[i] = x[i + 1];",
        "y[i] = fminf(y[i], x[i]);",
        "__shared__ T s[4]; y[i] = fmaxf(s[i], x[i]);",
        "T *heap = (T *)malloc(4); y[i] = fmaxf(*heap, x[i]); free(heap);",
        "T sum; for (int j = 0; j <= i; j++) sum += j; y[i] = sum;",
    ];
    for body in bodies {
        for flags in [&["--bless"][..], &["--bless", "--sanitize"]] {
            let check = "[[expect]]\nbuffer = 'y'\nequals = { snapshot = 'y.npy' }";
            let project = Project::with_spec(&spec("float", &kernel(body), check));
            project.run(flags).is("fail");
            assert!(!project.path("y.npy").exists(), "{body}");
        }
    }
}
