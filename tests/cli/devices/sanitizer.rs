//! `run --sanitize`: the planted bugs in `tests/sanitizer`, and bugs that span several steps.

use std::collections::BTreeMap;

use crate::support::{Outcome, Project, in_repository, repository, run_specs, time_out_at};

/// The report that a trial's bug must get, as its `// <-` comments give it.
#[derive(Debug, Default)]
struct Planted {
    code: String,
    /// Text in the first line of the message.
    words: String,
    /// The lines that the report must name, each as `file:line`.
    lines: Vec<String>,
}

/// The planted bugs, by trial. A marked line outside any trial belongs to the next trial.
fn planted() -> BTreeMap<String, Planted> {
    let mut all = BTreeMap::<String, Planted>::new();
    for file in ["addresses.h", "unwritten.h", "races.h", "barriers.h", "trials.hip"] {
        let text =
            std::fs::read_to_string(repository().join("tests/sanitizer").join(file)).unwrap();
        let (mut name, mut bug) = (None, Planted::default());
        for (number, line) in (1..).zip(text.lines()) {
            name = name.or(line.split_once("TRIAL(").and_then(|(_, rest)| rest.split(')').next()));
            if let Some((_, mark)) = line.split_once("// <-") {
                bug.lines.push(format!("{file}:{number}"));
                if let Some((code, words)) = mark.trim().split_once(": ") {
                    (bug.code, bug.words) =
                        (format!("hipscen::sanitize::{code}"), words.to_owned());
                }
            }
            if let Some(name) = name.take_if(|_| line == "}") {
                all.insert(name.to_owned(), std::mem::take(&mut bug));
            }
        }
    }
    all
}

fn judge_trials(project: &Project, warp_size: &str) {
    let (spec, mut planted) = (in_repository("tests/sanitizer/trials.toml"), planted());
    assert!(planted.len() >= 60);
    let outcome = project.run(&["--sanitize", "--warp-size", warp_size, &spec]);
    for case in outcome.exits(1).cases() {
        let name = case["id"].as_str().unwrap().split_once(":bug=1,trial=").map(|(_, name)| name);
        let Some(bug) = name.and_then(|name| planted.remove(name)) else {
            assert_eq!(case["status"], "pass", "{case:#}");
            continue;
        };
        let is_its_report = |finding: &serde_json::Value| {
            let headline = finding["message"].as_str().unwrap().lines().next().unwrap();
            let names = |line: &String| {
                headline.split([' ', ',', ';']).any(|word| word.trim_end_matches(':') == line)
            };
            finding["code"] == bug.code
                && headline.contains(&bug.words)
                && bug.lines.iter().all(names)
        };
        assert_eq!(case["status"], "fail", "{case:#}");
        assert!(
            case["diagnostics"].as_array().unwrap().iter().any(is_its_report),
            "{bug:?}: {case:#}"
        );
    }
    assert!(planted.is_empty(), "never run: {planted:?}");
}

#[test]
fn each_planted_bug_is_reported_on_its_lines_and_correct_code_is_not() {
    judge_trials(&Project::new(), "64");
}

#[test]
#[ignore = "needs clang++-22"]
fn each_planted_bug_is_reported_with_clang_and_warps_of_32() {
    judge_trials(&Project::new().env("HIPSCEN_CXX", "clang++-22"), "32");
}

/// `specs/builtins` is left out, because it takes minutes in an unoptimised hipscen.
#[test]
fn the_shipped_specs_have_no_findings() {
    let arguments = ["--sanitize", "--filter", "*specs/[!b]*"];
    let outcome = run_specs(&Project::new(), "cpu", &arguments);
    let passed = outcome.exits(0).statuses().into_iter().filter(|status| *status == "pass").count();
    assert!(passed >= 100, "{passed}");
}

const KERNELS: &str = "
__global__ void put(int *to, int value) { to[threadIdx.x] = value; }
__global__ void get(int *to, const int *from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void stride(int *to, long step) { to[threadIdx.x * step] = 1; }
__global__ void insist(int *to) { assert(to[0] == 5); }
__global__ void spin(int *to) { to[0] = threadIdx.x; while (*(volatile int *)to >= 0) {} }
__global__ void hand_over(int *flag, int *data, int *seen, int self) {
  if (self == 0) { atomicExch(flag, 1); return; }
  while (atomicAdd(flag, 0) == 0) {}
  *seen = *data;
}";

/// A spec with [`KERNELS`], and a step for each of `steps`, which are an inline table's keys.
fn spec(steps: &[&str]) -> String {
    format!(
        "steps = [\n{}\n]\nexpect = [{{ buffer = 'ones', equals = 1 }}]\n[modules.m]\ncode = '''{KERNELS}'''
         [buffers]
         ones = {{ type = 'i32', len = 8, init = 1 }}
         zeros = {{ type = 'i32', len = 8, init = 0 }}
         a = {{ type = 'i32', len = 8 }}
         b = {{ type = 'i32', len = 8 }}
         pinned = {{ type = 'i32', len = 8, memory = 'pinned' }}",
        Vec::from_iter(steps.iter().map(|step| format!("{{ {step} }},"))).join("\n")
    )
}

fn sanitize(steps: &[&str]) -> Outcome {
    Project::with_spec(&spec(steps)).run(&["--sanitize"])
}

fn launch(kernel: &str, threads: usize, arguments: &str) -> String {
    format!("launch = '{kernel}', grid = 1, block = {threads}, args = [{arguments}]")
}

#[test]
fn copies_and_fills_keep_track_of_which_elements_are_written() {
    let (copy, get) = ("copy = 'a', to = 'zeros'", launch("get", 8, "'b', 'zeros'"));
    let steps = ["fill = 'a[0..5]', value = 3", copy, &get];
    let line = spec(&steps).lines().position(|line| line.contains("void get")).unwrap() + 1;
    let report = format!("`zeros[5]` at spec.toml:{line}, by thread 5 of block 0 (3 times)");
    sanitize(&steps)
        .is("fail")
        .says("sanitize::uninitialised", &report)
        .points_at(&spec(&steps), "'get'");
    sanitize(&["fill = 'pinned', value = 3", "copy = 'pinned', to = 'a'", copy, &get]).is("pass");
}

#[test]
fn a_finding_that_repeats_across_launches_is_reported_once() {
    let outcome = sanitize(&[&(launch("get", 8, "'b', 'a'") + ", repeat = 3")]);
    outcome.is("fail").says("sanitize::uninitialised", "(24 times)");
    assert_eq!(outcome.diagnostics().len(), 1);
}

#[test]
fn launches_in_order_do_not_race_but_the_copies_of_one_do() {
    sanitize(&[&(launch("put", 8, "'a', 'k'") + ", for = { k = '0..2' }")]).is("pass");
    let on_each = launch("put", 8, "'pinned@0', 'dev'") + ", device = 'each'";
    sanitize(&[&on_each]).is("fail").says("sanitize::race", "in another launch, of `put`");
}

#[test]
fn a_flag_orders_an_earlier_launch_before_another_devices_read() {
    let hand_over = |device| {
        format!(
            "{}, device = {device}, stream = 's'",
            launch("hand_over", 1, &format!("'zeros@0', 'a@0', 'b@0', {device}"))
        )
    };
    let steps =
        spec(&[&hand_over(1), &(launch("put", 1, "'a', 5") + ", stream = 's'"), &hand_over(0)]);
    Project::with_spec(&format!("order = 'explicit'\n{steps}")).run(&["--sanitize"]).is("pass");
}

#[test]
fn a_step_that_must_fault_still_passes() {
    let far = launch("stride", 2, "'a', '1 << 40'");
    sanitize(&[&far]).is("fail").says("sanitize::wild_pointer", "thread 1");
    let expecting = |step: String, error| {
        let spec = spec(&[&format!("{step}, error = '{error}'")]).replace("expect = ", "# ");
        Project::with_spec(&spec).run(&["--sanitize"])
    };
    expecting(far, "memory_fault").is("pass");
    expecting(launch("insist", 1, "'ones'"), "assert").is("pass");
    expecting(launch("insist", 1, "'a'"), "assert")
        .is("fail")
        .says("sanitize::uninitialised", "`a[0]`");
}

#[test]
fn a_kernel_that_hangs_still_has_its_findings() {
    let project = Project::with_spec(&spec(&[&launch("spin", 2, "'a'")]));
    // Findings are sent a few seconds after the launch starts.
    let run = |limit: &str| project.run(&["--sanitize", "--timeout", limit]);
    let outcome = time_out_at(10, |outcome| outcome.printed().contains("sanitize::race"), run);
    outcome.is("timeout").says("sanitize::race", "`a[0]`");
}

#[test]
fn the_cache_keeps_sanitized_code_apart() {
    let project = Project::with_spec(&spec(&[&launch("get", 8, "'b', 'a'")]));
    for (arguments, status) in [(&[][..], "pass"), (&["--sanitize"], "fail"), (&[], "pass")] {
        project.run(arguments).is(status);
    }
}

#[test]
fn sanitize_is_refused_with_a_gpu_a_built_suite_or_coverage() {
    let project = Project::with_spec(&spec(&[&launch("put", 8, "'a', 1")]));
    assert!(project.run_on("cuda", &["--sanitize"]).exits(2).stderr.contains("--wrapper"));
    for other in ["--built", "--coverage"] {
        assert!(project.run(&["--sanitize", other, "x"]).exits(2).stderr.contains(other));
    }
    project.run_on("auto", &["--sanitize"]).is("pass");
}
