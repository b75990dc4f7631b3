//! Modules from binaries and offline compilers, and expectations on a compiler's work.

use std::fs;

use crate::support::{PTX, Project, in_repository, launch, on_stand_in, run};

const COMPILES: &str = "[modules.m]\ncode = '__global__ void k() {}'\n";
const BROKEN: &str = "[modules.m]\ncode = '__global__ void k() { oops; }'\n";
const FAILS: &str = "[[expect]]\nbuild = 'm'\nfails = true\n";
const FOR_TWO_GPUS: &str = "compiler = 'offline'\ntargets = ['gfx90a', 'gfx942']\n";

#[test]
fn only_an_error_in_the_source_is_a_failure_to_compile() {
    run(&format!("{BROKEN}{FAILS}in_order = ['oops']")).is("pass");
    run(&format!("{BROKEN}{FAILS}in_order = ['other']")).is("fail").says("expect::text", "other");
    run(&format!("{COMPILES}{FAILS}")).is("fail").says("expect::build", "but does for cpu");
    run(&format!("{BROKEN}options = ['-fnope']\n{FAILS}"))
        .is("fail")
        .says("run::compiler", "-fnope");
    run(&format!("[modules.m]\nsource = 'gone.hip'\n{FAILS}")).is("invalid");
}

#[test]
fn a_missing_header_is_a_mistake_that_meets_no_expectation() {
    let module = "[modules.m]\ncode = '#include \"gone.h\"'\n";
    run(&format!("{module}{FAILS}")).is("fail").says("run::compiler", "gone.h");
    let outcome = run(&format!("{module}[[expect]]\nbuild = 'm'\nabsent = ['warning']"));
    outcome.is("invalid").says("kernel::compile", "gone.h");
}

#[test]
fn a_module_cannot_be_expected_both_to_fail_and_not_to() {
    let outcome = run(&format!("{BROKEN}{FAILS}{}", FAILS.replace("true", "false")));
    outcome.is("invalid").says("plan::unknown_module", "must both compile and not");
}

#[test]
fn a_compiler_that_breaks_down_costs_one_case_and_meets_no_expectation() {
    for (variable, keys) in [("HIPSCEN_CXX", ""), ("HIPSCEN_HIPCC", FOR_TWO_GPUS)] {
        for (script, status) in [
            ("echo 'k.hip:1:1: error: no' >&2; kill -SEGV $$", "fail"),
            ("echo 'error: no licence' >&2; exit 1", "fail"),
            ("exit 0", "fail"),
            ("sleep 600", "timeout"),
        ] {
            let limit = if status == "timeout" { "timeout = '1s'\n" } else { "" };
            let project = Project::with_spec(&format!("{limit}{BROKEN}{keys}{FAILS}"));
            project.write("then.toml", "[[expect]]\nthat = 'devices > 0'");
            project.write_script("compiler", script);
            let outcome = project.env_path(variable, "compiler").run(&["--jobs", "1"]);
            assert_eq!(outcome.exits(1).statuses(), [status, "pass"], "{variable}: {script}");
        }
    }
}

#[test]
fn a_compiler_that_is_misnamed_is_no_reason_to_skip() {
    let project = Project::with_spec(&format!("{BROKEN}{FOR_TWO_GPUS}{FAILS}"));
    let outcome = project.env("HIPSCEN_HIPCC", "no-such-compiler").run(&[]);
    outcome.exits(3).says("backend::no_compiler", "no-such-compiler");
}

#[test]
fn a_check_of_assembly_with_no_kernel_in_it_is_refused() {
    let spec = |more: &str| {
        format!(
            "[modules.m]\ncode = 'template <class T> __global__ void store(T *p) {{ *p = 1; }}{more}'\n\
             [[expect]]\nassembly = 'm'\nabsent = ['no_such_instruction']"
        )
    };
    run(&spec("")).is("invalid").says("plan::checks_nothing", "explicitly instantiated");
    run(&spec(" template __global__ void store(int *);")).is("pass");
}

#[test]
#[ignore = "needs LLVM"]
fn a_check_of_a_build_or_its_assembly_must_hold_for_each_target() {
    let with = |expectation: &str| {
        let code = "'''\n#ifdef __gfx942__\n#warning picky\n#endif\n__global__ void k() {}'''";
        run(&format!("[modules.m]\ncode = {code}\n{FOR_TWO_GPUS}[[expect]]\n{expectation}"))
    };
    with("assembly = 'm'\nin_order = ['s_endpgm']").is("pass");
    with("assembly = 'm'\nin_order = ['gfx90a']").is("fail").says("expect::text", "for gfx942, ");
    with("build = 'm'\nin_order = ['picky']").is("fail").says("expect::text", "for gfx90a, ");
    with("build = 'm'\nabsent = ['picky']").is("fail").says("expect::text", "for gfx942, ");

    let picky = "[modules.m]\ncode = \"#ifdef __gfx942__\\n#error no\\n#endif\"\n";
    run(&format!("{picky}{FOR_TWO_GPUS}{FAILS}")).is("fail").says("expect::build", "for gfx90a");
    run(&format!("{BROKEN}{FOR_TWO_GPUS}{FAILS}")).is("pass");
    let unknown = FOR_TWO_GPUS.replace("gfx942", "gfx999");
    run(&format!("{BROKEN}{unknown}{FAILS}")).is("fail").says("run::compiler", "gfx999");
}

#[test]
#[ignore = "needs LLVM"]
fn the_shipped_assembly_spec_holds_for_amd() {
    let project = on_stand_in().env("HIPSCEN_HIPCC", "clang++-22");
    let spec = in_repository("specs/toolchain/assembly.toml");
    project.run_on("hip", &[&spec, "--set", "hipcc=clang++-22"]).is("pass");
}

fn with_binary(rest: &str) -> String {
    format!("[modules.m]\nbinary = 'k.bin'\n{}{rest}", launch("k", "'null', 1"))
}

#[test]
fn a_binary_that_cannot_be_used_is_refused_with_the_reason() {
    for (bytes, reason) in [
        ("", "it is empty"),
        ("prose", "not a GPU binary"),
        ("__CLANG_OFFLOAD_BUNDLE__\x01", "truncated"),
        (PTX, "it is for NVIDIA GPUs, and the device is cpu"),
    ] {
        // The reason is also given when the launch expects some other error.
        for rest in ["[[expect]]\nthat = 'true'", "error = 'invalid_value'"] {
            let project = Project::with_spec(&with_binary(rest));
            project.write("k.bin", bytes).run(&[]).is("invalid").says("kernel::bad_binary", reason);
        }
    }
}

#[test]
fn a_missing_oversized_or_truncated_binary_is_no_invalid_image() {
    let project = Project::with_spec(&with_binary("error = 'invalid_image'"));
    project.run(&[]).is("invalid").says("spec::unreadable", "k.bin");
    project.write_sparse("k.bin", 3 << 30);
    project.run(&[]).is("invalid").says("spec::limit", "over 2048 MiB");
    project.write("k.bin", "__CLANG_OFFLOAD_BUNDLE__\x01");
    project.run(&[]).is("invalid").says("kernel::bad_binary", "truncated");
    project.write("k.bin", "prose").run(&[]).is("pass");
}

#[test]
fn a_binary_that_loads_but_cannot_be_read_is_no_success() {
    // The CPU device can load its own code, but hipscen cannot read a signature from that format.
    let project = Project::with_spec(&format!("{COMPILES}{}error = 'assert'", launch("k", "")));
    project.hipscen(&["build", "--target", "cpu"]).exits(0);
    let code = project.path("built/blobs").read_dir().unwrap().next().unwrap().unwrap().path();
    project.write("k.bin", fs::read(code).unwrap());
    project.write("spec.toml", with_binary("error = ['invalid_image', 'success']"));
    project.run(&[]).is("fail").says("expect::error", "nothing was launched");
}

#[test]
#[ignore = "needs LLVM"]
fn arguments_are_checked_against_the_metadata_of_a_binary_with_no_types() {
    let project = on_stand_in();
    let setup = "[modules.m]\nbinary = '${tmp}/k.bin'\n[[steps]]\n\
                   exec = ['clang++-22', '-xhip', '-nogpuinc', '-nogpulib', '--cuda-device-only', \
                   '--offload-arch=gfx942', '${here}/k.hip', '-o', 'k.bin']\n";
    project.write("k.hip", "extern \"C\" __attribute__((global)) void k(int *, int) {}");
    for (arguments, fault) in [
        ("'null'", "takes 2 arguments"),
        ("1, 1", "not a buffer"),
        ("'null', 'null'", "this is a pointer"),
        ("'null', 5_000_000_000", "out of its range"),
    ] {
        project.write("spec.toml", format!("{setup}{}", launch("k", arguments)));
        project.run_on("hip", &[]).is("invalid").says("plan::argument", fault);
    }
}

#[test]
fn a_bundle_with_code_for_the_device_is_not_refused() {
    let spec = |targets: &str, rest: &str| {
        let project = on_stand_in();
        let module = format!("{COMPILES}bundle = 'plain'\ntargets = [{targets}]\n");
        project.write("spec.toml", format!("{module}{}{rest}", launch("k", "")));
        project.run_on("hip", &[])
    };
    let (runs, refused) = ("[[expect]]\nthat = 'true'", "error = 'no_binary'");
    spec("'gfx906', 'gfx942'", runs).is("pass");
    spec("'gfx906', 'gfx942'", refused).is("fail").says("expect::error", "no_binary");
    spec("'gfx906'", runs).is("fail").says("device::error", "hipErrorNoBinaryForGpu");
    spec("'gfx9-4-generic'", refused).is("pass");
    spec("'gfx9-4-generic'", "error = 'assert'").is("skip");
}
