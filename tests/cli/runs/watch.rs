//! `run --watch`.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{GENEROUS_TIMEOUT, PATIENCE, Project, asserting, shell};

/// A running `hipscen run --watch`, which is killed when this is dropped.
struct Watcher {
    process: Child,
    lines: mpsc::Receiver<String>,
}

impl Watcher {
    fn start(project: &Project, flags: &[&str]) -> Self {
        let mut command = project.command(&["run", "--backend=cpu", "--watch", GENEROUS_TIMEOUT]);
        let mut process = command.args(flags).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (process.stdout.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            BufReader::new(output)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { process, lines }
    }

    /// Waits for a round to end with this tally, and returns all that was printed until then.
    #[track_caller]
    fn wait_for(&self, tally: &str) -> String {
        let mut printed = String::new();
        while !printed.contains(&format!("Watching for changes: {tally}.")) {
            match self.lines.recv_timeout(PATIENCE) {
                Ok(line) => printed += &(line + "\n"),
                Err(_) => panic!("no round ended with {tally}:\n{printed}"),
            }
        }
        printed
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[test]
fn a_saved_file_runs_the_cases_that_it_affects() {
    let project = Project::new();
    let kernel = "#include \"value.h\"\n__global__ void f(int *y) { *y = VALUE; }";
    project.write("k.hip", kernel).write("value.h", "#define VALUE 1").write(
        "kernel.toml",
        "modules.m.source = 'k.hip'\nbuffers.y = { type = 'i32', len = 1 }\n\
         steps = [{ launch = 'f', grid = 1, block = 1, args = ['y'] }]\n\
         expect = [{ buffer = 'y', equals = 1 }]",
    );
    project.write("bystander.toml", asserting("", "true"));
    let mut watcher = Watcher::start(&project, &[]);
    watcher.wait_for("2 pass");

    project.write("value.h", "#define VALUE 2");
    watcher.wait_for("1 pass, 1 fail");
    project.write("k.hip", "__global__ void f(int *y) { oops; }");
    assert!(!watcher.wait_for("1 pass, 1 invalid").contains("bystander"));
    project.write("k.hip", kernel.replace("= VALUE", "= VALUE - 1"));
    assert!(!watcher.wait_for("2 pass").contains("bystander"));

    project.write("added.toml", asserting("", "false"));
    watcher.wait_for("2 pass, 1 fail");
    std::fs::remove_file(project.path("bystander.toml")).unwrap();
    watcher.wait_for("1 pass, 1 fail");

    kill_process(Pid::from_child(&watcher.process), Signal::TERM).unwrap();
    assert_eq!(watcher.process.wait().unwrap().code(), Some(1));
}

#[test]
fn no_kind_of_file_leaves_a_stale_pass() {
    let project = Project::with_spec(
        "modules.m = { source = 'k.hip', options = ['-march=native'] }\n\
         buffers.y = { type = 'i32', len = 1 }\n\
         steps = [{ launch = 'f', grid = 1, block = 1, args = ['y'] }]\n\
         expect = [{ buffer = 'y', equals = 1 }, { file = 'log.txt', in_order = ['ok'] }]",
    );
    let kernel = "#define H \"inc/v.h\"\n#include H\n__global__ void f(int *y) { *y = V; }";
    project.write("k.hip", kernel).write("inc/v.h", "#define V 1").write("log.txt", "ok");
    let watcher = Watcher::start(&project, &[]);
    watcher.wait_for("1 pass");
    for (file, wrong, right) in [("inc/v.h", "#define V 2", "#define V 1"), ("log.txt", "no", "ok")]
    {
        project.write(file, wrong);
        watcher.wait_for("1 fail");
        project.write(file, right);
        watcher.wait_for("1 pass");
    }
}

#[test]
fn an_edit_that_is_undone_during_a_run_runs_the_case_again() {
    let spec = |once: &str| {
        let swap = format!("cd ${{here}}; if rm {once}; then mv a.sh kept; echo > a.sh; fi");
        let restore = "cd ${here}; mv kept a.sh || true";
        shell(&swap) + "[[steps]]\nexec = ['sh', '${here}/a.sh']\n" + &shell(restore)
    };
    let project = Project::with_spec(&spec("absent"));
    project.write("a.sh", "exit 1").write("once", "");
    let watcher = Watcher::start(&project, &[]);
    watcher.wait_for("1 fail");
    project.write("spec.toml", spec("once"));
    watcher.wait_for("1 pass");
    watcher.wait_for("1 fail");
}

#[test]
fn a_missing_fragment_and_cancelled_cases_are_watched() {
    let project = Project::new();
    project.write("a.toml", asserting("", "false")).write("b.toml", asserting("", "true"));
    let watcher = Watcher::start(&project, &["--fail-fast", "--jobs=1"]);
    watcher.wait_for("1 cancelled, 1 fail");
    project.write("a.toml", asserting("include = '_shared.toml'", "true"));
    watcher.wait_for("1 cancelled, 1 invalid");
    project.write("_shared.toml", "");
    watcher.wait_for("2 pass");
}

#[test]
fn every_program_that_a_case_runs_is_watched() {
    let project = Project::new();
    let program = |name: &str, text: &str| _ = project.write_script(name, text);
    let path = format!("${{here}}/first:${{here}}/bin:{}", std::env::var("PATH").unwrap());
    let steps = format!("[[steps]]\nexec = ['direct']\n{}", shell("true && outer"));
    project.write("spec.toml", format!("env.PATH = '{path}'\n{steps}"));
    project.write("first/keep", "").write("bin/keep", "");
    program("bin/outer", "inner");
    program("bin/inner", "");
    let watcher = Watcher::start(&project, &[]);
    watcher.wait_for("1 fail");
    program("bin/direct", "");
    watcher.wait_for("1 pass");
    for name in ["bin/direct", "bin/inner", "first/direct"] {
        program(name, "exit 1");
        watcher.wait_for("1 fail");
        program(name, "");
        watcher.wait_for("1 pass");
    }
}

#[test]
fn a_text_file_is_watched_though_the_case_runs_a_program() {
    let check = "[[expect]]\nfile = 'given'\nin_order = 'ok'";
    let project = Project::with_spec(&(shell("true") + check));
    project.write("given", "ok");
    let watcher = Watcher::start(&project, &[]);
    watcher.wait_for("1 pass");
    project.write("given", "no");
    watcher.wait_for("1 fail");
}

#[test]
fn a_script_is_watched_however_its_path_is_spelt() {
    let project = Project::new();
    let script = |name: &str, text: &str| {
        // Scripts with an extension are not executable, so only an interpreter can run them.
        match name.contains('.') {
            true => project.write(name, format!("{text}\n")),
            false => project.write_script(name, text),
        };
    };
    let far = project.path("far").display().to_string();
    let outer = format!(
        "set -e; D=$(dirname \"$0\"); . \"$D/lib/common.inc\"; sh '{far}/a b/inner.sh'\n\
         for n in 1; do $D/lib/t$n; done; $OWN; $SHARED; $D/lib/onward"
    );
    script("specs/outer", &outer);
    script("specs/lib/onward", &format!("cd {far}/tools && ./moved"));
    let spec = "env.SHARED = '${here}/../common/t'\n\
                [[steps]]\nexec = ['./outer']\nenv.OWN = '${here}/../own/t'";
    project.write("specs/spec.toml", spec);
    let inner = [
        "specs/lib/common.inc",
        "specs/lib/t1",
        "far/a b/inner.sh",
        "far/tools/moved",
        "own/t",
        "common/t",
    ];
    inner.iter().for_each(|name| script(name, "true"));
    let watcher = Watcher::start(&project, &[]);
    watcher.wait_for("1 pass");
    for name in inner {
        script(name, "false");
        watcher.wait_for("1 fail");
        script(name, "true");
        watcher.wait_for("1 pass");
    }
}

#[test]
fn a_file_that_a_case_writes_does_not_run_it_for_ever() {
    let writes = "cd ${here}; echo >> runs.sh; echo > new$(wc -l < runs.sh).sh; sh check.sh";
    let project = Project::with_spec(&shell(writes));
    project.write("runs.sh", "").write("check.sh", "true");
    let watcher = Watcher::start(&project, &[]);
    let mut printed = String::new();
    while !printed.contains("runs.sh changes during each run") {
        assert!(printed.matches("Watching").count() < 3, "{printed}");
        printed += &watcher.wait_for("1 pass");
    }
    // The file is not truncated first, or the watcher could run the empty script, which passes.
    let mut check = File::options().write(true).open(project.path("check.sh")).unwrap();
    check.write_all(b"false").unwrap();
    assert!(!watcher.wait_for("1 fail").contains("1 pass"));
}
