//! `hipscen build`, and `run --built`.

use std::fs;

use crate::support::{Outcome, Project, on_stand_in};

const SPEC: &str = "\
[params]
factor = 2
[modules.m]
source = 'kernels/k.hip'
defines = { FACTOR = '${factor}' }
[buffers]
out = { type = 'i32', len = 1 }
[[steps]]
launch = 'k<int>'
grid = 1
block = 1
args = ['out']
[[expect]]
buffer = 'out'
equals = 42
";
const SOURCE: &str =
    "#include \"k.h\"\ntemplate <class T> __global__ void k(T *out) { *out = FACTOR * base; }\n";
const HEADER: &str = "constexpr int base = 21;\n";

fn with_sources(project: Project) -> Project {
    project.write("spec.toml", SPEC).write("kernels/k.hip", SOURCE).write("kernels/k.h", HEADER);
    project
}

/// Builds a suite in `builder`, moves it to `moved` in `runner`, and deletes `builder`. The project
/// that is returned has no compiler.
fn hand_over(builder: Project, target: &str, runner: Project) -> Project {
    builder.hipscen(&["build", "--target", target, "--out", "out"]).exits(0);
    fs::rename(builder.path("out"), runner.path("moved")).unwrap();
    runner.without_compilers()
}

fn built_for_the_cpu() -> Project {
    hand_over(with_sources(Project::new()), "cpu", with_sources(Project::new()))
}

fn run_built(project: &Project) -> Outcome {
    project.run(&["--built", "moved"])
}

#[test]
fn a_suite_runs_elsewhere_with_no_compiler() {
    let project = built_for_the_cpu();
    project.run(&[]).exits(3);
    run_built(&project).is("pass");
}

#[test]
fn a_suite_for_a_gpu_runs_only_on_a_target_that_it_was_built_for() {
    let built =
        |target| hand_over(with_sources(on_stand_in()), target, with_sources(on_stand_in()));
    let project = built("gfx90a,gfx942");
    project.run_on("hip", &["--built", "moved"]).is("pass");
    run_built(&project).is("invalid").says("kernel::not_built", "gfx90a");
    let outcome = built("gfx90a").run_on("hip", &["--built", "moved"]);
    outcome.is("invalid").says("kernel::not_built", "gfx90a");
}

#[test]
fn a_stale_suite_is_refused_with_the_reason() {
    let mut project = built_for_the_cpu();
    for (file, text, reason) in [
        ("kernels/k.hip", SOURCE.replace('*', "* "), "kernels/k.hip"),
        ("kernels/k.h", HEADER.replace("21", "22"), "kernels/k.h"),
        ("spec.toml", SPEC.replace("factor = 2", "factor = 3"), "defines"),
        ("spec.toml", SPEC.replace("defines", "options = ['-O0']\ndefines"), "options"),
        ("spec.toml", SPEC.replace("k<int>", "k<char>"), "k<char>"),
    ] {
        run_built(project.write(file, text)).is("invalid").says("kernel::not_built", reason);
        project = with_sources(project);
    }
    run_built(&project).is("pass");
    fs::remove_file(project.path("kernels/k.h")).unwrap();
    run_built(&project).is("invalid").says("kernel::not_built", "kernels/k.h");
}

#[test]
fn a_damaged_suite_or_another_folder_is_refused() {
    let project = built_for_the_cpu();
    for blob in project.path("moved/blobs").read_dir().unwrap() {
        fs::write(blob.unwrap().path(), "other code").unwrap();
    }
    run_built(&project).is("invalid").says("kernel::not_built", "checksum");
    assert!(project.run(&["--built", "kernels"]).exits(2).stderr.contains("command::built"));
    let outcome = project.hipscen(&["build", "--target", "cpu", "--out", "kernels"]);
    assert!(outcome.exits(2).stderr.contains("command::built"));
}

#[test]
fn a_build_with_no_compiler_fails() {
    let project = with_sources(Project::new()).env("HIPSCEN_NVRTC_LIBRARY", "no-such-library");
    project.hipscen(&["build", "--target", "cpu,sm_90"]).exits(3);
}

#[test]
fn a_stored_compile_error_is_judged_by_the_run() {
    let outcome = |code: &str| {
        let spec = format!("[modules.m]\ncode = '{code}'\n[[expect]]\nbuild = 'm'\nfails = true");
        run_built(&hand_over(Project::with_spec(&spec), "cpu", Project::with_spec(&spec)))
    };
    outcome("oops").is("pass");
    outcome("int sound;").is("fail").says("expect::build", "must not compile");
}

#[test]
fn a_binary_that_the_run_makes_does_not_keep_the_rest_from_being_built() {
    let setup = "[modules.made]\nbinary = '${tmp}/k.bin'\n\
                   [[steps]]\nexec = ['sh', '-c', 'echo prose > k.bin']\n\
                   [[steps]]\nlaunch = 'k'\nmodule = 'made'\ngrid = 1\nblock = 1\n\
                   error = 'invalid_image'\n[[steps]]\nmodule = 'm'";
    let [builder, runner] = [Project::new(), Project::new()].map(with_sources);
    for project in [&builder, &runner] {
        project.write("spec.toml", SPEC.replace("[[steps]]", setup));
    }
    run_built(&hand_over(builder, "cpu", runner)).is("pass");
}
