//! Modules compiled with counters, and then with the profile that those gave.

use std::fs;

use crate::support::{Outcome, Project, in_repository};

const INSTRUMENT: &str = "specs/pgo/instrument.toml";
const REBUILD: &str = "specs/pgo/rebuild.toml";
const FRAGMENT: &str = "specs/pgo/_collatz.toml";
const PROFILE: &str = "specs/pgo/collatz.proftext";
const KERNEL: &str = "kernels/collatz.hip";

/// A scratch copy of the shipped specs that make a profile and use it, with their files.
fn copy_of_specs() -> Project {
    let project = Project::new();
    for file in [INSTRUMENT, REBUILD, FRAGMENT, PROFILE, KERNEL] {
        project.write(file, fs::read(in_repository(file)).unwrap());
    }
    project
}

/// Replaces text that the file must have.
fn edit(project: &Project, file: &str, from: &str, to: &str) {
    let text = project.read(file);
    assert!(text.contains(from), "{text}");
    project.write(file, text.replace(from, to));
}

#[track_caller]
fn refuses_the_profile(outcome: &Outcome, why: &str) {
    outcome.is("invalid").says("kernel::profile", why);
}

#[test]
fn a_clang_that_is_too_old_is_a_skip_that_names_the_package() {
    let project = copy_of_specs();
    project.write_script("clang++", "echo 9.0.1");
    let outcome = project.env_path("HIPSCEN_CLANG", "clang++").run(&[INSTRUMENT]);
    outcome.is("skip").says("skip::tool", "is 9: install the package clang-22");
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn a_fresh_profile_equals_the_shipped_one_and_rebuilds_the_kernel() {
    const FRESH: &str = "cpu.device0.fresh.proftext";
    let project = copy_of_specs().env("LLVM_PROFILE_FILE", "fresh.proftext");
    project.run(&[INSTRUMENT]).is("pass");
    let counts = |file| {
        let text = project.read(file);
        Vec::from_iter(text.lines().filter(|line| !line.starts_with('#')).map(str::to_owned))
    };
    assert_eq!(counts(FRESH), counts(PROFILE), "the shipped profile is out of date");
    project.run(&[REBUILD]).is("pass");

    project.tool("llvm-profdata-22", &["merge", FRESH, "-o", "specs/pgo/merged.profdata"]).exits(0);
    edit(&project, REBUILD, "collatz.proftext", "merged.profdata");
    project.run(&[REBUILD]).is("pass");
}

#[test]
#[ignore = "needs clang-22"]
fn a_profile_that_does_not_match_is_an_error_though_the_cache_is_warm() {
    let project = copy_of_specs();
    project.run(&[REBUILD]).is("pass");
    edit(&project, KERNEL, "    ++count;", "    if (n > 0) ++count;");
    refuses_the_profile(&project.run(&[REBUILD]), "out of date for `collatz(unsigned int*)`");

    let project = copy_of_specs();
    project.run(&[REBUILD]).is("pass");
    for (profile, why) in [("f\n1\n1\n1\n", "none of the module's"), ("f\n1\n9\n", "is damaged")] {
        refuses_the_profile(&project.write(PROFILE, profile).run(&[REBUILD]), why);
    }
}

#[test]
fn a_bad_profile_does_not_count_as_failing_to_compile() {
    let project = Project::with_spec(
        "profile = { use = 'bad' }\nmodules.m.code = '__global__ void k() {}'\n\
         [[expect]]\nbuild = 'm'\nfails = true\n",
    );
    project.write("bad", "no profile").run(&[]).is("fail").says("expect::build", "must not");
}

#[test]
fn a_missing_clang_is_a_skip_that_names_the_package() {
    let project =
        copy_of_specs().env("HIPSCEN_CXX", "/bin/true").env("HIPSCEN_CLANG", "").env("PATH", "");
    project.run(&["specs"]).is("skip").says("skip::tool", "clang-22");
}

#[test]
#[ignore = "needs clang-22"]
fn instrumented_and_rebuilt_modules_run_from_a_built_suite() {
    let (builder, runner) = (copy_of_specs(), copy_of_specs());
    builder.hipscen(&["build", "specs", "--target", "cpu", "--out", "out"]).exits(0);
    fs::rename(builder.path("out"), runner.path("out")).unwrap();
    drop(builder);
    let runner = runner.without_compilers();
    runner.run(&["specs", "--built", "out", "--coverage", "lcov.info"]).is("pass");
    let lcov = runner.read("lcov.info");
    let source = runner.path(KERNEL).canonicalize().unwrap();
    assert!(lcov.contains(&format!("SF:{}\n", source.display())), "{lcov}");

    runner
        .write(PROFILE, "")
        .run(&[REBUILD, "--built", "out"])
        .says("kernel::not_built", "profile");
}

#[test]
#[ignore = "needs hiprtc, NVRTC, clang-22 and lld-22"]
fn instrumented_and_rebuilt_modules_build_for_gpus() {
    for (compiler, target) in [("runtime", "gfx942"), ("offline", "gfx942"), ("runtime", "sm_90")] {
        let project = copy_of_specs().env("HIPSCEN_HIPCC", "clang++-22");
        edit(&project, FRAGMENT, "source =", &format!("compiler = '{compiler}'\nsource ="));
        project.hipscen(&["build", "specs", "--target", target, "--out", "out"]).exits(0);
        let blobs = project.path("out/blobs").read_dir().unwrap();
        let blobs = blobs.map(|blob| fs::read(blob.unwrap().path()).unwrap());
        let has_reader = |blob: &Vec<u8>| String::from_utf8_lossy(blob).contains("read_counters");
        // The blobs are the coverage mapping, the code with counters, and the optimised code.
        let found = Vec::from_iter(blobs.map(|blob| has_reader(&blob)));
        assert_eq!(found.len(), 3, "{compiler} {target}");
        assert!(found.contains(&true) && found.contains(&false), "{compiler} {target}");
    }
}

#[test]
#[ignore = "needs clang-22"]
fn code_that_clang_rejects_runs_uncounted_unless_its_spec_asks_for_coverage() {
    let spec = "modules.m.code = '''\n#ifdef __clang__\n#error not for clang\n#endif\n\
                __global__ void k(int *out) { *out = 1; }'''\n\
                buffers.out = { type = 'i32', len = 1 }\n\
                steps = [{ launch = 'k', grid = 1, block = 1, args = ['out'] }]\n\
                expect = [{ buffer = 'out', equals = 1 }]\n";
    let project = Project::with_spec(spec).env("HIPSCEN_CXX", "g++");
    let text = "spec.toml:3: not for clang";
    project.run(&["--coverage", "lcov.info"]).is("pass").says("coverage::not_instrumented", text);
    project.write("spec.toml", format!("{spec}profile.coverage = true\n"));
    project.run(&[]).is("invalid").says("kernel::coverage", text);
}
