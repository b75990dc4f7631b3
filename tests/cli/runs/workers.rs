//! When a worker process is used again, and that no process outlives its run.

use std::collections::HashSet;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::ending::HANG;
use crate::support::{
    GENEROUS_TIMEOUT, ONE_RUN, Project, is_gone, launch, repository, time_out_at, wait_until,
    with_kernels,
};

/// Three cases that each add their worker's process id to the file `processes`, and then do `rest`.
fn noting_processes(rest: &str) -> Project {
    let tables = "[matrix]\nn = [0, 1, 2]\n[buffers]\na = { type = 'i32', len = 1 }\n";
    let step = launch("record_process", "'a'") + "stream = 's'\n";
    Project::with_spec(&with_kernels(&format!("{tables}{step}{rest}")))
}

fn processes(project: &Project) -> HashSet<String> {
    let noted = std::fs::read_to_string(project.path("processes")).unwrap_or_default();
    noted.lines().map(str::to_owned).collect()
}

#[test]
fn a_worker_is_used_again_only_after_a_pass() {
    for (check, flag, status, workers) in [
        ("a[0] > 0", None, "pass", 1),
        ("a[0] > 0", Some("--isolate"), "pass", 3),
        ("a[0] < 0", None, "fail", 3),
        ("a[a[0]] > 0", None, "invalid", 3),
    ] {
        let project = noting_processes(&format!("[[expect]]\nthat = '{check}'"));
        project.run(&Vec::from_iter(["--jobs", "1", ONE_RUN].into_iter().chain(flag))).is(status);
        assert_eq!(processes(&project).len(), workers, "{check}");
        assert!(processes(&project).iter().all(|process| is_gone(process)));
    }
}

#[test]
fn each_case_has_fresh_module_variables() {
    let rest = launch("count_calls", "'a'") + "[[expect]]\nthat = 'a[0] == 1'";
    let project = noting_processes(&rest);
    project.run(&["--jobs", "1"]).is("pass");
    assert_eq!(processes(&project).len(), 1);
}

#[test]
fn a_signal_ends_the_workers_and_the_report_has_every_case() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let rest = launch("end_by", HANG) + "stream = 's'\n[[expect]]\nthat = 'a[0] > 0'";
        let project = noting_processes(&rest);
        let arguments =
            ["run", "--backend=cpu", "--jobs=1", "--json=report.json", GENEROUS_TIMEOUT];
        let mut command = project.command(&arguments);
        command.env("TMPDIR", project.path("")).stdout(Stdio::null());
        // A shell's background job ignores SIGINT, and hipscen would inherit that from the tests.
        // SAFETY: the hook only calls `signal`, which is async-signal-safe.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            })
        };
        let mut main = command.spawn().unwrap();
        wait_until(|| !processes(&project).is_empty());
        kill_process(Pid::from_child(&main), signal).unwrap();
        let exit = main.wait().unwrap().code();
        wait_until(|| processes(&project).iter().all(|process| is_gone(process)));
        if signal == Signal::KILL {
            assert!(!project.path("report.json").exists());
            project.hipscen(&["report", "report.json"]).exits(1).prints("cpu: 3 cancelled");
        } else {
            let cancelled = project.read("report.json").matches(r#""status": "cancelled""#).count();
            assert_eq!((exit, cancelled), (Some(1), 3));
            assert!(!project.path("report.json.journal").exists());
        }
    }
}

#[test]
fn only_the_faulty_ones_of_a_thousand_cases_fail_and_no_process_is_left() {
    let project = Project::new();
    let mark = project.path("mark").display().to_string();
    let project = project.env("HIPSCEN_TEST_MARK", &mark);
    for name in ["thousand.toml", "thousand.hip"] {
        project.write(name, std::fs::read(repository().join("tests/gpu").join(name)).unwrap());
    }
    let outcome = project.run(&["--jobs", "4"]);
    let endings = [
        ("fail", "device::fault"),
        ("fail", "device::assert"),
        ("timeout", "run::timeout"),
        ("crash", "run::crash"),
    ];
    assert_eq!(outcome.exits(1).cases().len(), 1000);
    for (n, case) in outcome.cases().iter().enumerate() {
        let (status, code) = if n % 20 == 7 { endings[n / 20 % 4] } else { ("pass", "") };
        let found = case["diagnostics"][0]["code"].as_str().unwrap_or_default();
        assert_eq!(
            (case["status"].as_str().unwrap(), found.trim_start_matches("hipscen::")),
            (status, code),
            "{n}"
        );
    }
    for process in std::fs::read_dir("/proc").unwrap().flatten() {
        let environment = std::fs::read(process.path().join("environ")).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&environment).contains(&mark), "{process:?} is left");
    }
}

#[test]
fn a_compiler_that_hangs_is_killed_and_leaves_no_files() {
    let project = noting_processes("[[expect]]\nthat = 'a[0] > 0'");
    let script = format!(
        "case \"$*\" in *-shared*) ;; *) exec c++ \"$@\" ;; esac\nsleep 600 &\necho $! >> '{}'\nwait",
        project.path("processes").display()
    );
    project.write_script("stuck", &script);
    std::fs::create_dir(project.path("tmp")).unwrap();
    let project = project.env_path("HIPSCEN_CXX", "stuck").env_path("TMPDIR", "tmp");
    let run = |limit: &str| project.run(&["--set", "n=0", "--timeout", limit]);
    let outcome = time_out_at(2, |_| !processes(&project).is_empty(), run);
    outcome.is("timeout").says("run::timeout", "while compiling `m`");
    wait_until(|| processes(&project).iter().all(|process| is_gone(process)));
    assert_eq!(project.names_in("tmp"), [""; 0]);
}
