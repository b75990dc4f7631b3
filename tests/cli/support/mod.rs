//! A scratch project to run `hipscen` in, and what came of a run.

mod exported;
mod shipped;
mod stand_in;
mod tables;
mod waiting;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub use self::exported::{flags_of, run_exported};
pub use self::shipped::{run_specs, shipped, skips_only};
pub use self::stand_in::{calls, on_stand_in};
pub use self::tables::{all_end_as, all_pass};
pub use self::waiting::{is_gone, wait_until};

/// The root of this repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub struct Project {
    folder: TempDir,
    environment: Vec<(String, String)>,
}

impl Project {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), environment: Vec::new() }
    }

    /// A project whose one spec is `spec.toml`.
    pub fn with_spec(text: &str) -> Self {
        let project = Self::new();
        project.write("spec.toml", text);
        project
    }

    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.environment.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    /// `hipscen` in the project's folder, with a kernel cache that all tests share.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hipscen"));
        command.args(arguments).current_dir(self.folder.path()).env("NO_COLOR", "1");
        command.env_remove("GITHUB_ACTIONS");
        command.env("HIPSCEN_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command.envs(self.environment.iter().cloned());
        command
    }

    /// Any command. The outcome has no report.
    pub fn hipscen(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// `hipscen run` on the CPU device.
    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.run_on("cpu", arguments)
    }

    pub fn run_on(&self, backend: &str, arguments: &[&str]) -> Outcome {
        let fixed = ["run", "--backend", backend, "--json", "report.json"];
        let outcome = self.hipscen(&[&fixed, arguments].concat());
        let report = std::fs::read(self.path("report.json"));
        let report = report.map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap());
        Outcome { report, ..outcome }
    }
}

/// The flag under which no case runs again with other fillers, for a test that counts what one run does.
pub const ONE_RUN: &str = "--no-guards";

/// Text that is markup, a command or a control sequence wherever it is not kept as text.
pub const HOSTILE: &str = "</script><img src=x onerror='document.title=1'>]]>&\"`$(touch pwned)`|[*]{a}\\%0A\r\n::error::x\x1b[2J\x07\u{202e}\u{ffff}";

/// The smallest GPU binary that can be written by hand.
pub const PTX: &str = ".version 7.0\n.target sm_75\n.address_size 64\n\
                       .visible .entry k(.param .u64 out, .param .f32 value) { ret; }\n";

/// A spec with no kernel, whose cases pass where `condition` holds. `tables` come first.
pub fn asserting(tables: &str, condition: &str) -> String {
    format!("{tables}\n[[expect]]\nthat = \"{condition}\"\n")
}

/// A step that runs a shell script.
pub fn shell(script: &str) -> String {
    format!("[[steps]]\nexec = ['sh', '-c', {}]\n", toml::Value::from(script))
}

/// Runs one spec on the CPU device.
pub fn run(spec: &str) -> Outcome {
    Project::with_spec(spec).run(&[])
}

/// A spec that has `kernels.hip` as its module, and then the tables in `rest`.
pub fn with_kernels(rest: &str) -> String {
    let source = repository().join("tests/cli/support/kernels.hip");
    format!("[modules.m]\nsource = '{}'\n{rest}", source.display())
}

/// A step that launches one thread. More of its keys may follow.
pub fn launch(kernel: &str, arguments: &str) -> String {
    format!("[[steps]]\nlaunch = '{kernel}'\ngrid = 1\nblock = 1\nargs = [{arguments}]\n")
}

pub struct Outcome {
    pub exit: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub report: Value,
}

impl Outcome {
    /// Runs the command to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { exit: output.status.code(), stdout, stderr, report: Value::Null }
    }

    pub fn cases(&self) -> &[Value] {
        self.report["cases"].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn statuses(&self) -> Vec<&str> {
        self.cases().iter().map(|case| case["status"].as_str().unwrap()).collect()
    }

    /// Those of all its cases.
    pub fn diagnostics(&self) -> Vec<&Value> {
        self.cases().iter().flat_map(|case| case["diagnostics"].as_array().unwrap()).collect()
    }

    fn shown(&self) -> String {
        format!("exit {:?}\n{}{}", self.exit, self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.exit, Some(code), "{}", self.shown());
        self
    }

    /// It printed `text`, on either stream.
    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert!(self.shown().contains(text), "{text:?} is not in: {}", self.shown());
        self
    }

    /// There are cases, each has this status, and the exit code follows from it.
    #[track_caller]
    pub fn is(&self, status: &str) -> &Self {
        let statuses = self.statuses();
        let is_so = !statuses.is_empty() && statuses.iter().all(|other| *other == status);
        assert!(is_so, "expected every case to be `{status}`: {}", self.shown());
        self.exits(match status {
            "pass" | "xfail" | "flaky" => 0,
            "invalid" => 2,
            "skip" => 4,
            _ => 1,
        })
    }

    /// A diagnostic has this code, without its `hipscen::`, and holds `text`.
    #[track_caller]
    pub fn says(&self, code: &str, text: &str) -> &Self {
        let fits = |finding: &&Value| {
            finding["code"] == format!("hipscen::{code}")
                && finding["message"].as_str().unwrap().contains(text)
        };
        assert!(self.diagnostics().iter().any(fits), "no {code} says {text:?}: {}", self.shown());
        self
    }

    /// A diagnostic points at the first line of `spec` that holds `text`.
    #[track_caller]
    pub fn points_at(&self, spec: &str, text: &str) -> &Self {
        let line = spec.lines().position(|line| line.contains(text)).unwrap() + 1;
        let fits = |finding: &&Value| finding["line"] == line;
        assert!(self.diagnostics().iter().any(fits), "none is at line {line}: {}", self.shown());
        self
    }
}
