//! Each limit in `docs/reference/limits.md` gives a clear refusal, with memory and CPU time capped.

use std::os::unix::process::CommandExt;

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::support::{GENEROUS_TIMEOUT, Outcome, Project, asserting, launch, shell};

/// The caps on each process. A refusal that came only after the work would exceed one of them.
/// CPU time, unlike elapsed time, does not grow when the machine is busy.
const MEMORY_BYTES: u64 = 768 << 20;
const CPU_SECONDS: u64 = 90;

const BUFFER: &str = "buffers.a = { type = 'u8', len = 1 }\n";

/// Runs `spec.toml` under the caps.
fn run_capped(project: &Project) -> Outcome {
    let mut command =
        project.command(&["run", "--backend=cpu", "--jobs=1", GENEROUS_TIMEOUT, "spec.toml"]);
    // Each thread's stack counts as memory, and there is one for each core.
    command.env("RAYON_NUM_THREADS", "2");
    let cap =
        |resource, most| setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
    let cap_both = move || {
        cap(Resource::Data, MEMORY_BYTES)?;
        Ok(cap(Resource::Cpu, CPU_SECONDS)?)
    };
    // SAFETY: the hook makes two system calls, and neither allocates nor locks after the fork.
    Outcome::of(unsafe { command.pre_exec(cap_both) })
}

fn passing_with(tables: &str) -> Project {
    Project::with_spec(&asserting(tables, "true"))
}

#[track_caller]
fn assert_refuses(tables: &str, message: &str) {
    run_capped(&passing_with(tables)).exits(2).prints(message).prints("help: ");
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn numbers(count: usize) -> String {
    format!("{:?}", Vec::from_iter(0..count))
}

#[test]
fn a_file_that_is_too_large_is_not_read() {
    let module = |code: &str| format!("modules.m.{code}\n{}", launch("k", ""));
    for (tables, file, mebibytes, exit) in [
        (String::new(), "spec.toml", 256, 2),
        ("include = '_a.toml'".to_owned(), "_a.toml", 256, 2),
        (String::new(), "hipscen.toml", 256, 2),
        (module("source = 'k.hip'"), "k.hip", 64, 2),
        (module("code = '#include \"k.h\"'"), "k.h", 64, 2),
        (module("binary = 'k.co'"), "k.co", 2048, 2),
        ("buffers.a = { type = 'u8', init.file = 'a.npy' }".to_owned(), "a.npy", 16_384, 2),
        ("[[expect]]\nfile = 'log'\nabsent = 'x'".to_owned(), "log", 1024, 1),
    ] {
        let project = passing_with(&tables);
        project.write_sparse(file, (mebibytes << 20) + 1);
        run_capped(&project).exits(exit).prints(&format!("over {mebibytes} MiB")).prints(file);
    }
}

#[test]
fn a_npy_header_cannot_ask_for_memory_or_time() {
    let nested = format!("{{'descr': {}, 'fortran_order': False, 'shape': ()}}", "[".repeat(9999));
    let wide = format!("{{'descr': '|u1', 'fortran_order': True, 'shape': ({})}}", "1,".repeat(65));
    for (length, header, message) in [
        (u32::MAX as usize, "", "over 65535 bytes"),
        (nested.len(), &nested, "it holds structs"),
        (wide.len(), &wide, "more than 64 dimensions"),
    ] {
        let project = passing_with("buffers.a = { type = 'u8', init.file = 'a.npy' }");
        let bytes = [b"\x93NUMPY\x02\0", &length.to_le_bytes()[..4], header.as_bytes()].concat();
        run_capped(project.write("a.npy", bytes)).exits(2).prints(message);
    }
}

#[test]
fn a_fragment_that_is_a_pipe_is_not_waited_for() {
    let project = passing_with("include = '_a.toml'");
    rustix::fs::mkfifoat(rustix::fs::CWD, project.path("_a.toml"), 0o600.into()).unwrap();
    run_capped(&project).exits(2).prints("not a plain file");
}

#[test]
fn a_large_file_that_is_not_toml_gets_only_its_first_errors() {
    let outcome = run_capped(&Project::with_spec(&"1,2,3\n".repeat(50_000)));
    assert!(outcome.exits(2).prints("this is not TOML").stdout.len() < 100_000);
}

#[test]
fn a_list_that_is_too_long_is_not_parsed() {
    assert_refuses(&format!("params.x = [{}]", "1,".repeat(10_000_001)), "10000000 values");
}

#[test]
fn too_many_or_too_deep_includes_are_refused() {
    for (depth, exit) in [(64, 0), (65, 2)] {
        let project = passing_with("include = '_1.toml'");
        for n in 1..depth {
            project.write(&format!("_{n}.toml"), format!("include = '_{}.toml'", n + 1));
        }
        let outcome = run_capped(project.write(&format!("_{depth}.toml"), ""));
        outcome.exits(exit).prints(if exit == 0 { "1 passed" } else { "more than 64 deep" });
    }
    for (count, exit) in [(1024, 0), (1025, 2)] {
        let project =
            passing_with(&format!("include = [{}]", lines(count, |n| format!("'_{n}.toml',"))));
        (0..count).for_each(|n| _ = project.write(&format!("_{n}.toml"), ""));
        let outcome = run_capped(&project);
        outcome.exits(exit).prints(if exit == 0 { "1 passed" } else { "more than 1024 fragments" });
    }
}

#[test]
fn nesting_that_is_too_deep_is_refused() {
    let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(9999), close.repeat(9999));
    assert_refuses(&format!("params.x = {}", nested("[", "]")), "recurs");
    assert_refuses(&format!("steps = {}", nested("[{ steps = ", "}]")), "recurs");
    assert_refuses(&format!("params{} = 1", ".a".repeat(9999)), "recurs");
    assert_refuses(&format!("let.x = '{}'", nested("(", ")")), "more than 128 deep");
    let loops = lines(17, |n| format!("for.k{n} = '0..1'"));
    assert_refuses(&format!("[[steps]]\nwait = 'device'\n{loops}"), "may have 16 names");
    let chain = lines(66, |n| format!("b{} = {{ type = 'u8', len = 1, init = 'b{n}[i]' }}", n + 1));
    assert_refuses(
        &format!("[buffers]\nb0 = {{ type = 'u8', init = [1] }}\n{chain}"),
        "over 64 other buffers",
    );
    let holes = lines(40, |n| format!("let.x{n} = '${{x{}}}'", n + 1));
    assert_refuses(&format!("{holes}let.x40 = 1\ntags = '${{x0}}'"), "too many other `${}`");
    let twice = lines(12, |n| format!("let.x{n} = '${{x{0}}} + ${{x{0}}}'", n + 1));
    assert_refuses(&format!("{twice}let.x12 = 1\ntags = '${{x0}}'"), "too many other `${}`");
    let ranges = (0..17).map(|n| format!("sum(k{n} in 0..1, ")).collect::<String>();
    assert_refuses(&format!("tags = '${{{ranges}1{}}}'", ")".repeat(17)), "more than 16 deep");
}

#[test]
fn expressions_and_patterns_that_cost_too_much_are_refused() {
    let lets = lines(20, |n| format!("let.x{n} = 'x{0} + x{0}'", n + 1));
    assert_refuses(&format!("{lets}let.x20 = 1\ntags = '${{x0}}'"), "more than 200000 operations");
    assert_refuses("tags = '${sum(k in 0..1 << 41, k)}'", "too large to go through");
    assert_refuses("tags = '${sum(k in 0..1 << 39, k)}'", "takes too long");
    let absent = |pattern: &str| format!("[[expect]]\noutput = 'stdout'\nabsent = '{pattern}'");
    assert_refuses(&absent(&"x".repeat((64 << 10) + 1)), "over 64 KiB");
    assert_refuses(&absent(&"{{\\w{200}}}".repeat(200)), "compiles to over 10 MiB");
}

#[test]
fn too_many_cases_or_too_much_text_is_refused() {
    let axes = |count| lines(count, |n| format!("matrix.x{n} = {}", numbers(10)));
    assert_refuses(&axes(30), "more than 100000 cases");
    let params = lines(500, |n| format!("params.p{n} = 1"));
    assert_refuses(&(axes(5) + &params), "over 1024 MiB of memory");

    let doubling = |count| {
        let doubled = lines(count, |n| format!("params.t{} = '${{t{n}}}${{t{n}}}'", n + 1));
        format!("params.t0 = 'x'\n{doubled}")
    };
    assert_refuses(&doubling(40), "over 64 MiB of text");
    let copies = format!("params.all = [{}]", "'${t20}', ".repeat(9999));
    assert_refuses(&(doubling(20) + &copies), "over 256 MiB of text");
}

#[test]
fn too_many_steps_streams_devices_or_pointers_are_refused() {
    let fill = "fill = 'a', value = 1";
    for (step, message) in [
        (format!("{fill}, repeat = 2_000_001"), "2000000 steps"),
        (format!("{fill}, for.k = '0..2_000_001'"), "2000000 steps"),
        (format!("repeat = 2000, steps = [{{ {fill}, repeat = 2000 }}]"), "2000000 steps"),
        (format!("{fill}, for.k = '0..20_000_001', when = false"), "20000000 turns"),
        (format!("{fill}, for.k = '0..4097', stream = 's${{k}}'"), "4096 named streams"),
    ] {
        assert_refuses(&format!("{BUFFER}steps = [{{ {step} }}]"), message);
    }
    assert_refuses("requires.devices = 1025", "1 to 1024");
    let pointers = "buffers.p = { type = 'ptr', len = 1_048_577, init = 'a' }";
    assert_refuses(&format!("{BUFFER}{pointers}"), "1048576 pointers");
}

#[test]
fn a_plan_with_too_many_edges_is_refused() {
    let fills =
        |keys| format!("[[steps]]\nfill = 'a[k..k + 1]'\nvalue = 1\nfor.k = '0..6000'\n{keys}\n");
    let steps = fills("id = 'first'") + &fills("after = 'first'");
    assert_refuses(&format!("buffers.a = {{ type = 'u8', len = 6000 }}\n{steps}"), "30000000");
}

#[test]
fn a_case_that_prints_too_much_is_stopped() {
    let project = passing_with(&shell("head --bytes 1025M /dev/zero; sleep 600"));
    run_capped(&project).exits(1).prints("printed more than 1024 MiB");
}

#[test]
fn a_buffer_larger_than_memory_is_an_error() {
    assert_refuses("buffers.a = { type = 'u64', len = '1 << 62' }", "use a smaller `len`");
    for memory in ["device", "pinned", "managed", "host"] {
        let buffer = format!("buffers.a = {{ type = 'u8', len = '1 << 46', memory = '{memory}' }}");
        run_capped(&passing_with(&buffer)).exits(1).prints("out of memory");
    }
    let project = passing_with("buffers.a = { type = 'u8', init.file = 'a.bin' }");
    project.write_sparse("a.bin", 2 * MEMORY_BYTES);
    run_capped(&project).exits(2).prints("there is no memory for its 1536 MiB");
}
