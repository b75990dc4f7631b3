//! Profiles and `--coverage`, compared with the output of LLVM's and lcov's own tools.

use std::collections::BTreeMap;

use crate::support::{Project, in_repository, skips_only};

const PROFILED: &str = "[profile]\ncoverage = true\n";
const INTO_OUT: &str = "[env]\nLLVM_PROFILE_FILE = 'out/p.profraw'\n";

/// A spec that runs `varied.hip` on `n` of 16 threads. `module` has more keys for its module.
fn varied(top: &str, module: &str) -> String {
    let source = in_repository("tests/cli/kernels/coverage/varied.hip");
    format!(
        "{top}[modules.m]\nsource = '{source}'\n{module}\n\
         [buffers]\nout = {{ type = 'i32', len = 16, init = 0 }}\n\
         [[steps]]\nlaunch = 'varied'\ngrid = 2\nblock = 8\nargs = ['out', 'n']\n\
         [[expect]]\nbuffer = 'out'\nall = 'out[i] >= 0'\n"
    )
}

fn expecting(condition: &str) -> Project {
    let spec = varied(&format!("{PROFILED}[params]\nn = 12\n"), "");
    Project::with_spec(&format!("{spec}[[expect]]\nthat = \"{condition}\"\n"))
}

/// Runs a tool that must succeed with no warning, and returns its stdout.
fn tool(project: &Project, program: &str, arguments: &[&str]) -> String {
    let outcome = project.tool(program, arguments);
    assert_eq!(outcome.exits(0).stderr, "", "{program}");
    outcome.stdout
}

/// The paths in `out` that have this ending.
fn written(project: &Project, ending: &str) -> Vec<String> {
    let names = project.names_in("out").into_iter().filter(|name| name.ends_with(ending));
    names.map(|name| format!("out/{name}")).collect()
}

/// The lcov that `llvm-cov` makes from the profiles and objects in `out`.
fn llvm_lcov(project: &Project) -> String {
    let (profiles, objects) = (written(project, ".profraw"), written(project, ".o"));
    let merge = ["merge", "-o", "all.profdata"].into_iter().chain(profiles.iter().map(|p| &**p));
    tool(project, "llvm-profdata-22", &Vec::from_iter(merge));
    let export = ["export", "-format=lcov", "-instr-profile=all.profdata"].into_iter();
    let objects = objects.iter().flat_map(|object| ["-object", object]);
    tool(project, "llvm-cov-22", &Vec::from_iter(export.chain(objects)))
}

fn our_lcov(project: &Project) -> String {
    project.read("lcov.info")
}

/// For each lcov record with this tag, its last field (the count), keyed by its file's name and its
/// first field (the line).
fn records(lcov: &str, tag: &str) -> BTreeMap<(String, String), Vec<String>> {
    let (mut found, mut file) = (BTreeMap::<_, Vec<_>>::new(), "");
    for (own, fields) in lcov.lines().filter_map(|line| line.split_once(':')) {
        if own == "SF" {
            file = fields.rsplit('/').next().unwrap();
        } else if own == tag {
            let (first, last) = (fields.split(',').next(), fields.rsplit(',').next());
            let key = (file.to_owned(), first.unwrap().to_owned());
            found.entry(key).or_default().push(last.unwrap().to_owned());
        }
    }
    found
}

fn line_count(lcov: &str, file: &str, line: usize) -> Option<u64> {
    records(lcov, "DA").get(&(file.to_owned(), line.to_string())).map(|c| c[0].parse().unwrap())
}

#[test]
#[ignore = "needs clang"]
fn the_shipped_profile_specs_pass_on_one_device_and_on_three() {
    for devices in ["1", "3"] {
        let outcome = Project::new().run(&[&in_repository("specs/profile"), "--devices", devices]);
        skips_only(&outcome, &["profile/one_of_many_program"]);
    }
}

#[test]
#[ignore = "needs clang and LLVM 22"]
fn a_launch_on_one_of_three_devices_gives_one_profile() {
    let spec = varied(&format!("{PROFILED}{INTO_OUT}[params]\nn = 12\n"), "");
    let spec = spec.replace("init = 0", "init = 0, device = 'each'");
    let project = Project::with_spec(&spec.replace("grid =", "device = 1\ngrid ="));
    project.run(&["--devices", "3"]).is("pass");
    assert_eq!(written(&project, ""), ["out/cpu.device1.p.m.o", "out/cpu.device1.p.profraw"]);
    assert_eq!(line_count(&llvm_lcov(&project), "varied.hip", 9), Some(4));
}

#[test]
#[ignore = "needs clang, LLVM 22 and lcov"]
fn our_lcov_agrees_with_llvm_cov_and_genhtml_reads_it() {
    let spec = varied(&format!("{PROFILED}{INTO_OUT}[matrix]\nn = [3, 12, 16]\n"), "");
    let project = Project::with_spec(&spec);
    project.run(&["--coverage", "lcov.info", "--jobs", "3"]).is("pass");
    let (ours, theirs) = (our_lcov(&project), llvm_lcov(&project));
    assert_eq!(line_count(&ours, "varied.hip", 7), Some(48));
    assert_eq!(records(&ours, "DA"), records(&theirs, "DA"));

    let mut branches = records(&theirs, "BRDA");
    let at = |file: &str, line: &str| (file.to_owned(), line.to_owned());
    // LLVM lists a macro's branches again where it is defined, and adds up all those of one use:
    // here an `if`, and the false side of `while (0)`.
    for line in ["3", "7", "9"] {
        branches.remove(&at("varied.h", line)).unwrap();
    }
    for (line, apart) in [("29", [6, 5, 11]), ("33", [7, 3, 10])] {
        let added = branches.insert(at("varied.hip", line), apart.map(|n| n.to_string()).into());
        assert_eq!(added.unwrap(), [apart[0], apart[1] + apart[2]].map(|n| n.to_string()));
    }
    assert_eq!(records(&ours, "BRDA"), branches);

    tool(&project, "genhtml", &["--branch-coverage", "-o", "html", "lcov.info"]);
    assert!(project.path("html/index.html").is_file());
}

#[test]
#[ignore = "needs clang and LLVM 22"]
fn inline_code_counts_on_the_specs_own_lines() {
    let spec = format!(
        "{PROFILED}{INTO_OUT}[modules.m]\ncode = '''\n\
         __global__ void k(int n) {{\n  if (threadIdx.x < n)\n    return;\n}}\n'''\n\
         [[steps]]\nlaunch = 'k'\ngrid = 1\nblock = 5\nargs = [2]\n\
         [[expect]]\nthat = \"hits('spec.toml', 9) == 2\"\n"
    );
    let project = Project::with_spec(&spec);
    project.run(&["--coverage", "lcov.info"]).is("pass");
    let (ours, theirs) = (our_lcov(&project), llvm_lcov(&project));
    assert_eq!([7, 9].map(|at| line_count(&ours, "spec.toml", at)), [Some(5), Some(2)]);
    for tag in ["DA", "BRDA"] {
        assert_eq!(records(&ours, tag), records(&theirs, tag));
    }
}

#[test]
#[ignore = "needs clang"]
fn builds_with_other_defines_add_up_and_the_summary_lists_unreached_code() {
    let top = "[params]\nn = 12\n[matrix]\nflag = ['-DPLAIN', '-DEXTRA']\n";
    let project = Project::with_spec(&varied(top, "options = ['${flag}']"));
    project.write("plain.toml", "[[steps]]\nexec = ['true']\n");
    let outcome = project.run(&["--coverage", "lcov.info"]);
    outcome.is("pass");
    let counts = [22, 23, 27, 46].map(|at| line_count(&our_lcov(&project), "varied.hip", at));
    assert_eq!(counts, [12, 1, 23, 23].map(Some));

    let shown: Vec<_> = outcome.stdout.split_whitespace().collect();
    for expected in [
        "varied.hip:42:7 never true if (total < 0) { // <b>never</b>",
        "varied.hip:43-45 never ran total = 0;",
        "varied.h:26-29 never ran __device__ inline int unused(int value) {",
        "1 of 3 cases gave no counts.",
    ] {
        assert!(shown.join(" ").contains(expected), "{expected}: {}", outcome.stdout);
    }
}

#[test]
#[ignore = "needs clang and LLVM 22"]
fn a_later_run_replaces_a_profile_unless_its_name_merges() {
    for (name, entries) in [("p", 16), ("%m", 32)] {
        let env = format!("[env]\nLLVM_PROFILE_FILE = '%t/out/{name}.profraw'\n");
        let project = Project::with_spec(&varied(&format!("{PROFILED}{env}[params]\nn = 9\n"), ""));
        let project = project.env_path("TMPDIR", "");
        project.run(&[]).is("pass");
        project.run(&[]).is("pass");
        assert_eq!(written(&project, "").len(), 2);
        assert_eq!(line_count(&llvm_lcov(&project), "varied.hip", 7), Some(entries));
    }
}

#[test]
#[ignore = "needs clang"]
fn a_profile_that_cannot_be_written_fails_its_case() {
    let spec = varied(&format!("{PROFILED}[params]\nn = 9\n"), "");
    for (name, why) in [("spec.toml/p", "cannot write"), ("%z", "`%z`")] {
        let project = Project::with_spec(&spec).env("LLVM_PROFILE_FILE", name);
        project.run(&[]).is("fail").says("run::profile", why);
    }
}

#[test]
#[ignore = "needs clang"]
fn functions_are_named_as_in_cpp() {
    let conditions = [
        "entered('varied') == 16 && entered('varied(int*, int)') == 16",
        "entered('ops::magnitude<float>') == 12 && entered('ops::magnitude') == 24",
        "entered('pick(float)') == 12 && entered('ops::unused') == 0",
        "entered('ops::Box<int>::get') == 12 && entered('ops::Box::get') == 12",
        "hits('coverage/varied.h', 17) == 5",
    ];
    expecting(&conditions.join(" && ")).run(&[]).is("pass");
}

#[test]
#[ignore = "needs clang"]
fn an_unknown_function_or_line_is_an_error_and_never_a_count_of_0() {
    for (call, why) in [
        ("entered('varid')", "did you mean `varied`?"),
        ("entered('pick')", "`pick(float)` or `pick(int)`"),
        ("hits('aried.hip', 7)", "no file `aried.hip`"),
        ("hits('varied.hip', 11)", "has no code"),
        ("hits('varied.hip', 23)", "has no code"),
    ] {
        let outcome = expecting(&format!("{call} == 0")).run(&[]);
        assert!(outcome.is("invalid").stdout.contains(why), "{call}: {}", outcome.stdout);
    }
}

#[test]
fn an_unwritable_report_is_refused_before_anything_runs() {
    let project = Project::with_spec("[[steps]]\nexec = ['true']\n");
    let outcome = project.run(&["--coverage", "spec.toml"]);
    assert!(outcome.exits(2).stderr.contains("`--coverage`"), "{}", outcome.stderr);
    assert!(outcome.stdout.is_empty() && project.path("spec.toml").is_file());
}

#[test]
fn a_report_replaces_neither_a_source_nor_another_report() {
    let project = Project::with_spec("[[expect]]\nthat = true");
    project.write("k.hip", "// kept");
    assert!(project.run(&["--coverage", "k.hip"]).exits(2).stderr.contains("named like a kernel"));
    assert_eq!(project.read("k.hip"), "// kept");
    let outcome = project.run(&["--trace", "./report.json"]);
    assert!(outcome.exits(2).stderr.contains("`--json` names it too"));
}

#[test]
#[ignore = "needs clang"]
fn a_module_that_is_not_instrumented_is_named() {
    let spec = varied("[params]\nn = 1\n", "") + "[[expect]]\nbuild = 'm'\nabsent = 'error'";
    let outcome = Project::with_spec(&spec).run(&["--coverage", "lcov.info"]);
    outcome.is("pass").says("coverage::not_instrumented", "checks its build or its assembly");
}

#[test]
#[ignore = "needs clang"]
fn a_name_that_means_two_things_in_two_modules_is_an_error() {
    let module = |name: &str, parameter: &str| {
        let launch = format!("[[steps]]\nlaunch = 'k'\nmodule = '{name}'\ngrid = 1\nblock = 1");
        let source = format!("[modules.{name}]\nsource = '{name}/k.hip'\n{launch}\nargs = [1]\n");
        (source, format!("__global__ void k({parameter}) {{}}\n"))
    };
    let [(first, one), (second, other)] = [module("a", "int"), module("b", "float")];
    for condition in ["entered('k') == 2", "hits('k.hip', 1) == 2"] {
        let spec = format!("{PROFILED}{first}{second}[[expect]]\nthat = \"{condition}\"");
        let project = Project::with_spec(&spec);
        project.write("a/k.hip", &one).write("b/k.hip", &other);
        project.run(&[]).is("invalid").says("plan::not_counted", "in different modules");
    }
}
