//! `hipscen export`: a program gives hipscen's verdict, and a case that none can hold is refused.

use std::path::PathBuf;

use crate::support::{HOSTILE, Project, asserting, launch, repository, run_exported, shell};

fn fixtures() -> PathBuf {
    repository().join("tests/cli/commands/export")
}

fn with_kernels(rest: &str) -> String {
    let source = fixtures().join("kernels.hip");
    format!("[modules.m]\nsource = '{}'\ndefines = {{ BASE = 1 }}\n{rest}", source.display())
}

#[test]
fn a_case_that_passes_passes_as_a_program() {
    let (project, spec) = (Project::new(), fixtures().join("passing.toml"));
    project.run(&[spec.to_str().unwrap()]).is("pass");
    run_exported(&project, spec.to_str().unwrap()).exits(0).prints("thread 1\n").prints("PASS");
    let program = project.read("case.hip");
    for part in ["// Sets:  GREETING=", "constexpr int OFFSET", "turn < 1", "new[i] + 0.5f"] {
        assert!(program.contains(part), "{part}");
    }
    assert!(!program.contains("missing"), "the source's host code is still there");
}

#[test]
fn a_program_fails_at_each_line_where_hipscen_does() {
    let checks = [
        "buffer = 'out'\nequals = 'i + 1'",
        "buffer = 'out[0..3]'\nequals = 'i + 1.001'\nrel = 1e-4",
        "buffer = 'out[0..3]'\nequals = 'i + 1.001'\nrel = 1e-2",
        "buffer = 'out[0..3]'\nequals = 'i + 1.000001'\nulp = 1",
        "buffer = 'out[0..3]'\nequals = 'i + 1.1'\nrel_rms = 0.01",
        "buffer = 'out[0..3]'\nequals = 'i + 1.1'\nrel_rms = 0.1",
        "buffer = 'out[3..4]'\nequals = 'nan'",
        "buffer = 'in[0..1]'\nequals = -0.0",
        "buffer = 'in'\nequals = [3, 2, 1, 1]\nunordered = true",
        "buffer = 'in'\nall = 'in[i] < 3'",
        "buffer = 'in'\nall = 'in[i + 1] > 0'",
        "buffer = 'in'\nall = '1 / in[i] > 0'",
        "buffer = 'bytes'\nall = 'bytes[i] >= 0'",
        "buffer = 'fixed[1..2]'\nequals = 'in[1] + 0.5'",
        "that = 'bytes[0] >= 0'",
        "that = 'isnan(out[3])'",
        "that = 'fixed[1] == 1'",
        "output = 'stdout'\nequals = \"thread 0\"",
        "output = 'stdout'\nequals = \"thread 0\\n\"",
        "output = 'stdout'\nlines = { 'thread 0' = 2 }",
        "output = 'stdout'\nlines = { 'thread 1' = 0 }",
        "output = 'stdout'\nin_order = ['0', 'thread']",
        "output = 'stdout'\nabsent = ['thread']",
    ];
    let mut spec = with_kernels(
        "[buffers]\nin = { type = 'f32', len = 4, init = 'i' }\nout = { type = 'f32', len = 4 }\n\
         bytes = { type = 'u8', len = 16 }\nfixed = { type = 'i32', len = 2, init = 1 }\n",
    );
    spec += &launch("add<float>", "'out', 'in', 1").replace("block = 1", "block = 3");
    spec += &[launch("scribble", "'fixed', 0"), launch("scribble", "'fixed', 2")].concat();
    spec += &[launch("say", ""), launch("add<int>", "'null', 'null', 0")].concat();
    spec = spec.replace("'add<int>'\ngrid = 1", "'add<int>'\nerror = 'out_of_memory'\ngrid = 0");
    spec.extend(checks.map(|check| format!("[[expect]]\n{check}\n")));
    let project = Project::with_spec(&spec);

    // The two sides point at different lines of a table, so they are compared by table.
    let table_of = |line: usize| spec.lines().take(line).filter(|it| it.starts_with("[[")).count();
    // An expression with no value, as `1 / 0`, makes the case invalid and the program fail.
    let ours = project.run(&[]);
    let lines = ours.is("invalid").diagnostics().into_iter().map(|it| it["line"].as_u64().unwrap());
    let mut wanted = Vec::from_iter(lines.map(|line| table_of(line as usize)).filter(|at| *at > 0));
    let theirs = run_exported(&project, "spec.toml");
    let places = theirs.stderr.lines().filter_map(|line| line.strip_prefix("spec.toml:"));
    let lines = places.map(|place| place.split(':').next().unwrap().parse().unwrap());
    let mut found = Vec::from_iter(lines.map(table_of));
    for tables in [&mut wanted, &mut found] {
        tables.sort_unstable();
        tables.dedup();
    }
    assert_eq!((found.len(), &found), (20, &wanted), "{}", theirs.stderr);
    (theirs.exits(1).prints("[3] expected 4 (0x40800000), got poison (never written)"))
        .prints("fixed: it was written past its end")
        .prints("fixed: no step may write it, but fixed[0] changed from 1 to -1");
}

/// hipscen saves each formula's values, and the program must work out the same bits.
#[test]
fn expressions_have_the_same_values_in_a_program() {
    let formulas = [
        ("i64", "'(i - 9) * 0x7123456789abcdef + (i - 9) / 4 - (i - 9) % 4 - -i'"),
        ("i64", "'cdiv(i - 20, i % 3 * 2 - 1) + abs(9 - i) + (1 << i) + (-99 >> i % 7) + ~i'"),
        ("u64", "'(u64(i - 5) / 3 ^ i & 6 | 1) + popcount(i - 2) + (i - 5 < 3ull) + min(i, 4ull)'"),
        ("i32", "'i8(i * 37) + u8(i * 9.7 - 30) + u16(-i) + i32(i * 1e8) / 4 + bool(i & 2) * !i'"),
        (
            "f32",
            "'1.1f * i + fma(0.3f, i, 1) / (i + 1) - sqrt(f32(i)) + max(i % 2 ? nan : 0.0, -1)'",
        ),
        ("f64", "'floor(i / 3.0) + ceil(i * 0.3) * round(i * 0.5) + [1, 2.5, -3][i % 3]'"),
        ("f16", "'(i - 20) * (i % 2 ? 1e-7 : 1000.37)'"),
        ("bf16", "'1 + i / 256.0 + 1e-12 * (i % 3 - 1)'"),
        ("u32", "'bits(f16(i * 0.1)) + bits(b6[i]) + bits(i8(-i)) + bits(b7[i])'"),
        (
            "f64",
            "'sum(k in 0..i, b4[k] * (i + 1)) + min(k in 0..40, b5[k]) + max(k in 0..i + 1, k)'",
        ),
        (
            "bool",
            "'all(k in 1..i, i % k < 9) && (i > 3 || any(k in 0..i, k == 2)) ? i != 5 : i % 2'",
        ),
        ("f32", "{ random = [-2, 3] }"),
        ("f16", "{ random = [0.1, 1] }"),
        ("f64", "{ random = [0, 1e9] }"),
        ("i8", "{ random = [-128, 128] }"),
        ("u64", "{ random = [5, '0xffffffffffffffff'] }"),
    ];
    let mut buffers = "[buffers]\n".to_owned();
    let (mut saves, mut checks) = (String::new(), String::new());
    for (at, (kind, init)) in formulas.iter().enumerate() {
        buffers += &format!("b{at} = {{ type = '{kind}', len = 40, init = {init} }}\n");
        saves += &format!("[[steps]]\nsave = 'b{at}'\nto = 'b{at}.raw'\n");
        checks += &format!("[[expect]]\nbuffer = 'b{at}'\nequals = {{ file = 'b{at}.raw' }}\n");
    }
    let project = Project::with_spec(&asserting(&[&*buffers, &saves].concat(), "true"));
    project.run(&[]).is("pass");
    project.write("spec.toml", buffers + &checks);
    run_exported(&project, "spec.toml").exits(0);
}

#[test]
fn an_abort_passes_only_if_it_is_the_fault_that_is_expected() {
    for (error, exit) in [("memory_fault", 0), ("assert", 1)] {
        let spec = with_kernels(&format!("{}error = '{error}'\n", launch("die", "")));
        run_exported(&Project::with_spec(&spec), "spec.toml").exits(exit);
    }
}

#[test]
fn a_feature_that_cannot_be_exported_is_refused_at_its_line() {
    let buffer = "[buffers]\na = { type = 'i32', init = [1] }\n";
    let fault = format!("{}device = 'each'\nerror = 'memory_fault'\n", launch("die", ""));
    let refused = [
        (shell("true"), "an `exec` step", 2),
        (asserting(&format!("{buffer}[[steps]]\nsave = 'a'\nto = 'a.npy'"), "true"), "`save`", 4),
        ("[[expect]]\nfile = 'a'".to_owned(), "a check of a `file`", 2),
        (asserting("mode = 'graph'", "true"), "`mode = \"graph\"`", 1),
        (asserting("", "device.warp_size > 0"), "a device's properties", 3),
        ("[[expect]]\noutput = 'both'\nabsent = '{{(?i)a}}'".to_owned(), "this pattern", 3),
        (with_kernels("[[expect]]\nbuild = 'm'\nabsent = 'x'"), "a check of a `build`", 5),
        (asserting("", "env('A') == ''"), "or of `env`", 3),
        (with_kernels(&fault), "a fault on each of several devices", 5),
    ];
    for (spec, what, line) in refused {
        let project = Project::with_spec(&spec);
        let outcome = project.hipscen(&["export", "-o", "case.hip"]);
        outcome.exits(2).prints("hipscen::plan::export").prints(what);
        outcome.prints(&format!("spec.toml:{line}"));
        assert!(!project.path("case.hip").exists());
    }
}

#[test]
fn export_takes_one_case_and_replaces_only_its_own_files() {
    let tables = format!("description = {}\n[matrix]\nn = [1, 2]", toml::Value::from(HOSTILE));
    let project = Project::with_spec(&asserting(&tables, "n == 1"));
    project.hipscen(&["export"]).exits(2).prints("spec:n=1").prints("spec:n=2");
    project.hipscen(&["export", "--filter", "other"]).exits(4);
    let printed = project.hipscen(&["export", "--set", "n=1", "--language", "cuda"]);
    let header = printed.exits(0).stdout.split_once("#include <cuda_runtime.h>").unwrap().0;
    assert!(header.lines().all(|line| line.is_empty() || line.starts_with("//")), "{header}");
    assert!(!header.contains(['\r', '\x1b', '\u{202e}']));
    for _ in 0..2 {
        project.hipscen(&["export", "--set", "n=1", "-o", "case.cu"]).exits(0);
        assert_eq!(project.read("case.cu"), printed.stdout);
    }
    project.write("kernel.hip", "// Cases of mine");
    project.hipscen(&["export", "--set", "n=1", "-o", "kernel.hip"]).exits(2);
    assert_eq!(project.read("kernel.hip"), "// Cases of mine");
}

#[test]
fn a_kernels_names_and_macros_do_not_clash_with_the_programs() {
    let project = Project::with_spec(&format!(
        "[modules.m]
        options = ['-DF16=2']
        code = '''
        #ifndef CHECK
        #define CHECK(value) value
        #endif
        __device__ int write_kernel() {{ return CHECK(F16); }}
        __global__ void write(int *a) {{ *a = write_kernel(); }}
        extern \"C\" __global__ void k(int *a) {{ *a *= 3; }}'''
        [modules.n]
        options = ['-DF16=5']
        code = 'extern \"C\" __global__ void k(int *a) {{ *a += F16; }}'
        [buffers]
        alloca = {{ type = 'i32', len = 1 }}
        {}module = 'm'\n{1}module = 'm'\n{1}module = 'n'
        [[expect]]
        buffer = 'alloca'
        equals = 11",
        launch("write", "'alloca'"),
        launch("k", "'alloca'"),
    ));
    project.run(&[]).is("pass");
    run_exported(&project, "spec.toml").exits(0);
}

#[test]
fn a_modules_fast_math_option_does_not_affect_the_checks() {
    let project = Project::with_spec(&format!(
        "modules.m.code = '__global__ void f(float *a, float x) {{ a[0] = x, a[1] = 0; }}'
        modules.m.options = ['-O3', '-ffast-math']
        buffers.a = {{ type = 'f32', len = 2 }}
        {}
        [[expect]]
        buffer = 'a[0..1]'
        all = '!isnan(a[i])'
        [[expect]]
        buffer = 'a[1..2]'
        equals = 1e-40
        abs = 1e-44",
        launch("f", "'a', 'nan'"),
    ));
    let ours = project.run(&[]);
    assert_eq!(ours.is("fail").diagnostics().len(), 2);
    run_exported(&project, "spec.toml").exits(1).prints("is false at").prints("differs in 1 of 1");
}

#[test]
fn a_pattern_may_span_long_output() {
    let project = Project::with_spec(&format!(
        "modules.m.code = '''__global__ void f() {{
            for (int k = 0; k <= 4000; ++k) printf(\"line %d\\n\", k);
        }}'''
        {}
        [[expect]]
        output = 'stdout'
        in_order = ['line 0{{{{[\\s\\S]*}}}}line 4000']",
        launch("f", ""),
    ));
    run_exported(&project, "spec.toml").exits(0);
}

#[test]
fn a_snapshot_is_written_out_and_a_missing_one_is_an_error() {
    let spec = |init| {
        format!(
            "[buffers]\na = {{ type = 'i32', len = 4, init = '{init}' }}\n\
             [[expect]]\nbuffer = 'a'\nequals = {{ snapshot = 'a.npy' }}\n"
        )
    };
    let project = Project::with_spec(&spec("i"));
    project.hipscen(&["export", "-o", "case.hip"]).prints("hipscen::expect::no_snapshot");
    assert!(!project.path("case.hip").exists());
    project.run(&["--bless"]).exits(0);
    run_exported(&project, "spec.toml").exits(0);
    project.write("spec.toml", spec("i / 3 + i"));
    run_exported(&project, "spec.toml").exits(1).prints("[3] expected 3");
}
