//! `run --watch`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Project, asserting};

struct Watcher {
    process: Child,
    lines: mpsc::Receiver<String>,
}

impl Watcher {
    fn start(project: &Project) -> Self {
        let mut command = project.command(&["run", "--backend=cpu", "--watch"]);
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (process.stdout.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            BufReader::new(output)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { process, lines }
    }

    /// All that it prints until it has this tally.
    #[track_caller]
    fn comes_to(&self, tally: &str) -> String {
        let mut printed = String::new();
        while !printed.contains(&format!("Watching for changes: {tally}.")) {
            match self.lines.recv_timeout(Duration::from_secs(120)) {
                Ok(line) => printed += &(line + "\n"),
                Err(_) => panic!("it never came to {tally}:\n{printed}"),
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
    let mut watcher = Watcher::start(&project);
    watcher.comes_to("2 pass");

    project.write("value.h", "#define VALUE 2");
    watcher.comes_to("1 pass, 1 fail");
    project.write("k.hip", "__global__ void f(int *y) { oops; }");
    assert!(!watcher.comes_to("1 pass, 1 invalid").contains("bystander"));
    project.write("k.hip", kernel.replace("= VALUE", "= VALUE - 1"));
    assert!(!watcher.comes_to("2 pass").contains("bystander"));

    project.write("added.toml", asserting("", "false"));
    watcher.comes_to("2 pass, 1 fail");
    std::fs::remove_file(project.path("bystander.toml")).unwrap();
    watcher.comes_to("1 pass, 1 fail");

    kill_process(Pid::from_child(&watcher.process), Signal::TERM).unwrap();
    assert_eq!(watcher.process.wait().unwrap().code(), Some(1));
}
