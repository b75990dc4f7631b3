//! A scratch folder with a test's files, and the commands that run in it.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::Outcome;

/// The flag that keeps a case from running again with other fillers in its unwritten memory, for a
/// test that counts what one run does.
pub const ONE_RUN: &str = "--no-guards";

/// A time limit that only a real hang reaches. A busy machine can exceed the default of a minute.
pub const GENEROUS_TIMEOUT: &str = "--timeout=9m";

const HIPSCEN: &str = env!("CARGO_BIN_EXE_hipscen");

pub struct Project {
    folder: TempDir,
    environment: Vec<(String, String)>,
    /// Whether one of its files sets a `timeout`, which [`GENEROUS_TIMEOUT`] would override.
    sets_timeout: Cell<bool>,
}

impl Project {
    pub fn new() -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            environment: Vec::new(),
            sets_timeout: false.into(),
        }
    }

    /// A project whose one spec is `spec.toml`.
    pub fn with_spec(text: &str) -> Self {
        let project = Self::new();
        project.write("spec.toml", text);
        project
    }

    /// Sets a variable for each `hipscen` that the project runs.
    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.environment.push((name.to_owned(), value.to_string()));
        self
    }

    /// Sets a variable to the full path of `file` in the project.
    pub fn env_path(self, name: &str, file: &str) -> Self {
        let path = self.path(file);
        self.env(name, path.display())
    }

    /// Hides the compilers and the kernel cache, so that only a built suite can give code.
    pub fn without_compilers(self) -> Self {
        let compilers = ["HIPSCEN_CXX", "HIPSCEN_CLANG", "HIPSCEN_HIPCC", "HIPSCEN_HIPRTC_LIBRARY"];
        let project = compilers.iter().fold(self, |it, name| it.env_path(name, "no-compiler"));
        project.env_path("HIPSCEN_CACHE_DIR", "cache")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        if String::from_utf8_lossy(contents.as_ref()).contains("timeout = ") {
            self.sets_timeout.set(true);
        }
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    /// Writes an executable bash script, which appears whole or not at all.
    ///
    /// `install` makes the file, because a child that another test is starting would inherit a
    /// descriptor of ours, and Linux refuses to run a file that is open for writing.
    pub fn write_script(&self, name: &str, body: &str) -> &Self {
        let scratch = Self::new();
        scratch.write("text", format!("#!/bin/bash\n{body}\n"));
        scratch.tool("install", &["-m", "755", "text", "script"]).exits(0);
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::rename(scratch.path("script"), self.path(name)).unwrap();
        self
    }

    /// Writes a file of zeros that takes no room on the disk.
    pub fn write_sparse(&self, name: &str, bytes: u64) -> &Self {
        fs::File::create(self.path(name)).unwrap().set_len(bytes).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The sorted names of all that is in `folder`.
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names =
            Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    /// `hipscen` in the project's folder, with a kernel cache that all tests share.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(HIPSCEN);
        command.args(arguments).current_dir(self.folder.path()).env("NO_COLOR", "1");
        command.env_remove("GITHUB_ACTIONS");
        command.env("HIPSCEN_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command.envs(self.environment.iter().cloned());
        command
    }

    /// Runs any subcommand. The outcome has no report.
    pub fn hipscen(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// Runs another program in the project's folder, with `hipscen` on its `PATH`.
    pub fn tool(&self, program: &str, arguments: &[&str]) -> Outcome {
        let folder = Path::new(HIPSCEN).parent().unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        Outcome::of(
            Command::new(program).args(arguments).current_dir(&self.folder).env("PATH", path),
        )
    }

    /// `hipscen run` on the CPU device.
    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.run_on("cpu", arguments)
    }

    /// `hipscen run`, with its report. Cases get [`GENEROUS_TIMEOUT`] unless the test sets one.
    pub fn run_on(&self, backend: &str, arguments: &[&str]) -> Outcome {
        let mut all = vec!["run", "--backend", backend, "--json", "report.json"];
        if !self.sets_timeout.get() && !arguments.iter().any(|it| it.starts_with("--timeout")) {
            all.push(GENEROUS_TIMEOUT);
        }
        all.extend(arguments);
        let outcome = self.hipscen(&all);
        let report = fs::read(self.path("report.json"));
        let report = report.map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap());
        Outcome { report, ..outcome }
    }
}

/// Runs one spec on the CPU device.
pub fn run(spec: &str) -> Outcome {
    Project::with_spec(spec).run(&[])
}
