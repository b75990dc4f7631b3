//! Cases under `--wrapper`.

use std::cell::RefCell;
use std::path::PathBuf;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::ending::{EXIT, HANG, MEMORY_FAULT};
use crate::support::{
    GENEROUS_TIMEOUT, Outcome, Project, is_gone, launch, time_out_at, wait_until, with_kernels,
};

/// A spec that passes only if its output is the kernel's one line, with none of the tool's.
fn saying() -> String {
    let only = "[[expect]]\noutput = 'both'\nlines = { 'said 7' = 1 }\nabsent = ['chatter']\n";
    with_kernels(&(launch("say", "7") + only))
}

fn ending_by(way: &str, rest: &str) -> String {
    let anything = "[[expect]]\noutput = 'stdout'\nabsent = ['chatter']\n";
    with_kernels(&format!("{}{rest}\n{anything}", launch("end_by", way)))
}

/// A project whose `./tool` is this script.
fn with_tool(spec: &str, script: &str) -> Project {
    let project = Project::with_spec(spec);
    project.write_script("tool", script);
    project
}

fn under_tool(project: &Project) -> Outcome {
    project.run(&["--wrapper", "./tool"])
}

/// Each case's folder of artifacts.
fn folders(project: &Project, outcome: &Outcome) -> Vec<PathBuf> {
    outcome.cases().iter().map(|case| project.path(case["artifacts"].as_str().unwrap())).collect()
}

/// The text of a file in the first case's folder of artifacts.
fn kept(project: &Project, outcome: &Outcome, name: &str) -> String {
    std::fs::read_to_string(folders(project, outcome)[0].join(name)).unwrap()
}

#[test]
fn a_tool_may_start_the_worker_in_any_way_and_its_own_output_is_not_judged() {
    for start in [
        r#"exec "$@""#,
        r#""$@"; echo chatter"#,
        r#""$@" <&- >&- 2>&-"#,
        r#""$@" 2>&1 | cat"#,
        r#"cd / && env -i PATH="$PATH" setsid --fork --wait "$@""#,
        r#"(sleep 0.2; setsid "$@" &) &"#,
    ] {
        let project = with_tool(&saying(), &format!("echo chatter; echo chatter >&2\n{start}"));
        let outcome = under_tool(&project);
        let log = kept(&project, outcome.is("pass"), "wrapper.log");
        assert!(log.starts_with("chatter\nchatter\n") && !log.contains("said"), "{start}: {log}");
    }
}

#[test]
fn each_case_keeps_its_files_and_a_later_run_replaces_none() {
    let spec = format!("[matrix]\nx = ['../a', '..-a']\n{}", saying());
    let project = with_tool(&spec, r#""${@:2}" && sleep 0.2 && echo "$1" > profile"#);
    let run = || project.run(&["--wrapper", "./tool 'two $words'", "--artifacts", "kept/here"]);
    let (first, second) = (run(), run());
    assert!(first.is("pass").stdout.contains("files in kept/here/spec-"), "{}", first.stdout);
    for folder in [folders(&project, &first), folders(&project, second.is("pass"))].concat() {
        assert_eq!(folder.parent(), Some(&*project.path("kept/here")));
        assert_eq!(std::fs::read_to_string(folder.join("profile")).unwrap(), "two $words\n");
    }
    assert_eq!(std::fs::read_dir(project.path("kept/here")).unwrap().count(), 4);
}

#[test]
fn a_run_without_a_wrapper_keeps_nothing() {
    let project = Project::with_spec(&saying());
    assert!(project.run(&[]).is("pass").cases()[0].get("artifacts").is_none());
    assert!(!project.path("hipscen-artifacts").exists());
}

#[test]
fn a_tools_failure_fails_the_case() {
    for (script, words) in [
        (r#""$@"; echo 'found a leak'; exit 3"#, "found a leak"),
        (r#""$@"; kill -KILL $$"#, "SIGKILL"),
        (r#""$@"; echo '========= ERROR SUMMARY: 2 errors'"#, "found errors"),
        ("echo 'no such option' >&2; exit 1", "no such option"),
        (r#"echo "$@""#, "never started the worker"),
        (r#""$@" && "$@""#, "one worker for a case"),
    ] {
        under_tool(&with_tool(&saying(), script)).is("fail").says("run::wrapper", words);
    }
}

#[test]
fn a_wrapper_that_cannot_be_run_is_a_usage_error() {
    let project = Project::with_spec(&saying());
    for (wrapper, words) in
        [("no-such-tool -x", "not a program"), ("", "no program"), ("env 'a", "quote")]
    {
        assert!(project.run(&["--wrapper", wrapper]).exits(2).stderr.contains(words));
    }
    project.run(&["--wrapper", "env", "--artifacts", "spec.toml"]).exits(2);
}

#[test]
fn a_wrapper_that_succeeds_changes_no_verdict_and_its_worker_exits_with_zero() {
    for (spec, status) in [
        (saying().replace("said 7", "said 8"), "fail"),
        (ending_by(MEMORY_FAULT, ""), "fail"),
        (ending_by(MEMORY_FAULT, "error = 'memory_fault'"), "pass"),
        (saying().replace("'say'", "'unknown'"), "invalid"),
        (format!("[requires]\nbackend = ['hip']\n{}", saying()), "skip"),
    ] {
        let project = with_tool(&spec, r#""$@"; echo $? > status"#);
        assert_eq!(kept(&project, under_tool(&project).is(status), "status"), "0\n", "{spec}");
        if status != "invalid" {
            under_tool(&with_tool(&spec, r#""$@"; false"#)).is("fail").says("run::wrapper", "");
        }
    }
}

#[test]
fn a_tool_cannot_hide_the_death_of_its_worker() {
    let aborting = "[[steps]]\nexec = ['sh', '-c', 'kill -ABRT $PPID']\n";
    for spec in [&ending_by(EXIT, ""), aborting] {
        let outcome = under_tool(&with_tool(spec, r#""$@"; echo backtrace"#));
        outcome.is("crash").says("run::output", "backtrace");
    }
}

#[test]
fn a_preloaded_tool_gets_its_folder_and_log_back_and_stays_out_of_programs() {
    let spec = r#"
        [env]
        MINE = 'set'
        [modules.m]
        source = 'near.hip'
        [[steps]]
        exec = ['sh', '-c', 'echo "$MINE, [$LD_PRELOAD]"']
        [[steps]]
        launch = 'maybe_fault'
        grid = 1
        block = 1
        error = ['assert', 'success']
        [[expect]]
        output = 'both'
        in_order = ['set, []']
        absent = ['chatter']"#;
    let tool = r#"#include <cstdio>
        struct Tool { ~Tool() { puts("chatter"); fclose(fopen("profile", "w")); } } tool;"#;
    for holds in [true, false] {
        let script = r#"exec env -u MINE LD_PRELOAD="${0%/*}/tool.so" "$@""#;
        let project = with_tool(spec, script);
        let kernel =
            format!("#include <cassert>\n__global__ void maybe_fault() {{ assert({holds}); }}");
        project.write("near.hip", kernel).write("tool.cpp", tool);
        project.tool("c++", &["-shared", "-fPIC", "tool.cpp", "-o", "tool.so"]).exits(0);
        let outcome = under_tool(&project);
        assert_eq!(kept(&project, outcome.is("pass"), "wrapper.log"), "chatter\n");
        assert_eq!(kept(&project, &outcome, "profile"), "");
    }
}

#[test]
fn the_end_of_one_case_does_not_kill_the_daemon_of_anothers_tool() {
    // The first case ends once the second's daemon is running. The second waits until the first is
    // in the journal, and then requires its daemon to answer.
    let script = r#"
        root=${0%/*}
        (setsid sh -c 'touch up; until [ -e go ]; do sleep 0.02; done; touch done' &>/dev/null &)
        "$@"
        case $PWD in
          *-x-0-*) until [ -e "$root"/hipscen-artifacts/*-x-1-*/up ]; do sleep 0.02; done ;;
          *) until grep -q '^..case' "$root"/report.json.journal; do sleep 0.02; done ;;
        esac
        touch go
        until [ -e done ]; do sleep 0.02; done"#;
    let project = with_tool(&format!("[matrix]\nx = [0, 1]\n{}", saying()), script);
    project.run(&["--wrapper", "./tool", "--jobs", "2"]).is("pass");
}

/// Starts a daemon, and writes the tool's and the daemon's process ids to `processes`.
const START_DAEMON: &str = "setsid sleep 600 &>/dev/null & echo $$ $! > processes";

#[test]
fn a_hang_anywhere_ends_in_time_and_leaves_no_process() {
    for (spec, script, status, words) in [
        (saying(), "sleep 600", "fail", "did not start the worker in LIMIT"),
        (saying(), r#""$@"; sleep 600"#, "fail", "did not finish in LIMIT"),
        (ending_by(HANG, ""), r#""$@"; echo written; sleep 600"#, "timeout", "written"),
    ] {
        let project = with_tool(&spec, &format!("{START_DAEMON}\n{script}"));
        project.hipscen(&["check"]).exits(0);
        let expected = RefCell::new(String::new());
        let run = |limit: &str| {
            expected.replace(words.replace("LIMIT", limit));
            project.run(&["--wrapper", "./tool", "--timeout", limit])
        };
        let reached_hang = |outcome: &Outcome| {
            let noted = std::fs::read(folders(&project, outcome)[0].join("processes"));
            outcome.statuses() == [status]
                && outcome.stdout.contains(&*expected.borrow())
                && noted.is_ok_and(|noted| !noted.is_empty())
        };
        let outcome = time_out_at(2, reached_hang, run);
        outcome.is(status).prints(&expected.borrow());
        assert!(kept(&project, &outcome, "processes").split_whitespace().all(is_gone));
    }
}

#[test]
fn a_signal_cancels_a_case_whose_tool_has_not_finished() {
    let script = format!("\"$@\"; cd ../..; {START_DAEMON}; touch ready; sleep 600");
    let project = with_tool(&saying(), &script);
    let arguments =
        ["run", "--backend=cpu", "--wrapper=./tool", "--trace=trace.json", GENEROUS_TIMEOUT];
    let mut main = project.command(&arguments).stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| project.path("ready").exists());
    kill_process(Pid::from_child(&main), Signal::TERM).unwrap();
    assert_eq!(main.wait().unwrap().code(), Some(1));
    assert!(project.read("processes").split_whitespace().all(is_gone));
    assert!(project.json("trace.json").to_string().contains(r#""status":"cancelled""#));
}

#[test]
#[ignore = "needs gdb"]
fn gdb_runs_a_clean_case_and_shows_where_another_faults() {
    let gdb = ["--wrapper", "gdb -nx -readnever -batch -ex run -ex 'thread apply all bt 2' --args"];
    Project::with_spec(&saying()).run(&gdb).is("pass");
    let project = Project::with_spec(&ending_by(MEMORY_FAULT, ""));
    let outcome = project.run(&gdb);
    let log = kept(&project, outcome.is("crash"), "wrapper.log");
    assert!(log.contains("SIGSEGV") && log.contains("in end_by(int)"), "{log}");
}

#[test]
#[ignore = "needs valgrind"]
fn valgrind_fails_a_case_that_passes_without_it() {
    let spec = "[modules.m]\nsource = 'heap.hip'\n[matrix]\nat = [0, 1]\n".to_owned()
        + &launch("poke", "'at'")
        + "[[expect]]\noutput = 'both'\nin_order = ['poked']\nabsent = ['==']";
    let project = Project::with_spec(&spec);
    project.write(
        "heap.hip",
        r#"#include <cstdio>
        #include <cstdlib>
        __global__ void poke(int at) {
          volatile int *heap = static_cast<int *>(calloc(1, sizeof(int)));
          heap[at] = 1;
          printf("poked\n");
        }"#,
    );
    project.run(&[]).is("pass");
    let outcome = project.run(&["--wrapper", "valgrind -q --num-callers=2"]);
    assert_eq!(outcome.exits(1).statuses(), ["pass", "fail"], "{}", outcome.stdout);
    outcome.says("run::wrapper", "Invalid ").says("run::wrapper", "after a block of size 4");
}
