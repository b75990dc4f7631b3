//! What a command printed and reported, and assertions on that.

use std::process::Command;

use serde_json::Value;

pub struct Outcome {
    /// `None` if a signal ended the command.
    pub exit: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// The JSON report of a run, and null for any other command.
    pub report: Value,
}

impl Outcome {
    /// Runs the command to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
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

    /// The diagnostics of all the cases.
    pub fn diagnostics(&self) -> Vec<&Value> {
        self.cases().iter().flat_map(|case| case["diagnostics"].as_array().unwrap()).collect()
    }

    /// Its stdout, and then its stderr.
    pub fn printed(&self) -> String {
        [&*self.stdout, &self.stderr].concat()
    }

    /// Its stderr on one line, without the bars in the margin of a message that was wrapped.
    pub fn unwrapped_stderr(&self) -> String {
        Vec::from_iter(self.stderr.split_whitespace().filter(|word| !"│|".contains(word))).join(" ")
    }

    fn shown(&self) -> String {
        format!("exit {:?}\n{}", self.exit, self.printed())
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.exit, Some(code), "{}", self.shown());
        self
    }

    /// Asserts that the command printed `text`, on either stream.
    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert!(self.shown().contains(text), "{text:?} is not in: {}", self.shown());
        self
    }

    /// Asserts that there are cases, that each has `status`, and that the exit code fits.
    #[track_caller]
    pub fn is(&self, status: &str) -> &Self {
        let statuses = self.statuses();
        let all_have_it = !statuses.is_empty() && statuses.iter().all(|other| *other == status);
        assert!(all_have_it, "expected every case to be `{status}`: {}", self.shown());
        self.exits(match status {
            "pass" | "xfail" | "flaky" => 0,
            "invalid" => 2,
            "skip" => 4,
            _ => 1,
        })
    }

    /// Asserts that a diagnostic has the code `hipscen::{code}`, and `text` in its message.
    #[track_caller]
    pub fn says(&self, code: &str, text: &str) -> &Self {
        let fits = |finding: &&Value| {
            finding["code"] == format!("hipscen::{code}")
                && finding["message"].as_str().unwrap().contains(text)
        };
        assert!(self.diagnostics().iter().any(fits), "no {code} says {text:?}: {}", self.shown());
        self
    }

    /// Asserts that a diagnostic points at the first line of `spec` that holds `text`.
    #[track_caller]
    pub fn points_at(&self, spec: &str, text: &str) -> &Self {
        let line = spec.lines().position(|line| line.contains(text)).unwrap() + 1;
        let fits = |finding: &&Value| finding["line"] == line;
        assert!(self.diagnostics().iter().any(fits), "none is at line {line}: {}", self.shown());
        self
    }
}
