//! The JSON report, which every other form of report is made from.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Summary;
use super::plan_record::PlanRecord;
use super::render::plain;
use super::sources::Sources;
use crate::diagnostic::{Code, Diagnostic, Exit, Severity, Status};
use crate::scenario::Machine;
use crate::suite::{Shard, Suite};
use crate::supervisor::CaseResult;

pub const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    pub version: u32,
    #[serde(default)]
    pub hipscen: String,
    /// One, unless reports have been merged.
    #[serde(default)]
    pub runs: Vec<Run>,
    /// On the runs themselves.
    #[serde(default)]
    pub diagnostics: Vec<Finding>,
    pub cases: Vec<Case>,
}

/// One `hipscen run`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// The kind of machine.
    pub pool: String,
    pub shard: Option<Shard>,
    pub suite: Option<SuiteId>,
    pub host: Option<String>,
    pub started: Option<String>,
    pub seconds: f64,
    pub backend: Option<String>,
    pub runtime: Option<String>,
    pub driver: Option<String>,
    pub compilers: Vec<String>,
    pub devices: Vec<Device>,
    pub no_guards: bool,
    pub sanitize: bool,
    pub allow_empty: bool,
}

/// What all the shards of one suite agree on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SuiteId {
    pub cases: usize,
    pub digest: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub arch: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Case {
    pub id: String,
    pub status: Status,
    pub backend: Option<String>,
    #[serde(default)]
    pub pool: String,
    /// An index into the runs.
    #[serde(default)]
    pub run: usize,
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps_seconds: Option<f64>,
    #[serde(default)]
    pub attempts: usize,
    /// Its spec.
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    /// How many logical devices it used.
    #[serde(default)]
    pub devices: usize,
    /// The GPU under each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gpus: Vec<usize>,
    #[serde(default)]
    pub shared_gpu: bool,
    /// The folder that keeps its files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifacts: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
    #[serde(default)]
    pub diagnostics: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanRecord>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Finding {
    pub code: String,
    #[serde(default = "error")]
    pub severity: Severity,
    pub message: String,
    pub file: Option<String>,
    pub line: Option<usize>,
}

fn error() -> Severity {
    Severity::Error
}

/// All that a report has of one pool.
#[derive(Default)]
pub struct Pool<'a> {
    pub runs: Vec<&'a Run>,
    pub cases: Vec<&'a Case>,
}

impl Report {
    pub fn new(runs: Vec<Run>) -> Self {
        let hipscen = env!("CARGO_PKG_VERSION").to_owned();
        Self { version: VERSION, hipscen, runs, diagnostics: Vec::new(), cases: Vec::new() }
    }

    /// A run of `suite` in which no case has finished, each for this `reason`.
    pub fn unfinished(
        mut run: Run,
        suite: &Suite,
        entries: impl Iterator<Item = usize>,
        reason: &Diagnostic,
    ) -> Self {
        run.suite = Some(SuiteId { cases: suite.size, digest: suite.digest.clone() });
        let cases = entries.map(|position| {
            let mut result = CaseResult::blank(position, &suite.entries[position]);
            if result.diagnostics.is_empty() {
                result.diagnostics.push(reason.clone());
            }
            Case::new(&result, &run, None)
        });
        Self { cases: cases.collect(), ..Self::new(vec![run]) }
    }

    pub fn pools(&self) -> IndexMap<&str, Pool<'_>> {
        let mut pools: IndexMap<&str, Pool> = IndexMap::new();
        self.runs.iter().for_each(|run| pools.entry(&run.pool).or_default().runs.push(run));
        self.cases.iter().for_each(|case| pools.entry(&case.pool).or_default().cases.push(case));
        pools
    }

    /// The cases to look at, the red ones first. Those that were cancelled are only counted.
    pub fn failed_or_flaky(&self) -> Vec<&Case> {
        let is_listed = |case: &&Case| {
            case.is_red() && case.status != Status::Cancelled || case.status == Status::Flaky
        };
        let mut cases = Vec::from_iter(self.cases.iter().filter(is_listed));
        cases.sort_by_key(|case| !case.is_red());
        cases
    }

    /// The gravest of its pools' exits, so that one where nothing ran is not hidden by another.
    pub fn exit(&self) -> Exit {
        let exits = self.pools().into_values().map(|pool| {
            let mut summary = pool.summary();
            self.diagnostics
                .iter()
                .for_each(|finding| summary.add_problem(finding.code(), finding.severity));
            summary.exit(pool.runs.iter().any(|run| {
                run.allow_empty || run.is_one_of_several_shards() && pool.runs.len() == 1
            }))
        });
        exits.max_by_key(|exit| exit.gravity()).unwrap_or(Exit::NothingRan)
    }
}

impl Pool<'_> {
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        for case in &self.cases {
            summary.add_case(
                case.status,
                case.is_red(),
                case.diagnostics.iter().filter_map(Finding::code),
            );
        }
        summary
    }

    /// What it ran on and with, by label. Where its machines differ, each is given.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let distinct = |of: &dyn Fn(&Run) -> Vec<String>| {
            let values =
                indexmap::IndexSet::<String>::from_iter(self.runs.iter().flat_map(|run| of(run)));
            Vec::from_iter(values).join("; ")
        };
        let mut facts = vec![
            ("runtime", distinct(&|run| Vec::from_iter(run.backend_and_runtime()))),
            ("devices", distinct(&Run::counted_devices)),
            ("driver", distinct(&|run| Vec::from_iter(run.driver.clone()))),
            ("compilers", distinct(&|run| run.compilers.clone())),
            (
                "options",
                distinct(&|run| {
                    let options = [("--no-guards", run.no_guards), ("--sanitize", run.sanitize)];
                    options
                        .iter()
                        .filter(|option| option.1)
                        .map(|option| option.0.to_owned())
                        .collect()
                }),
            ),
        ];
        facts.retain(|(_, value)| !value.is_empty());
        facts
    }
}

impl Run {
    /// Whether other shards have cases that it lacks.
    fn is_one_of_several_shards(&self) -> bool {
        self.shard.is_some_and(|shard| shard.count > 1)
            && self.suite.as_ref().is_some_and(|suite| suite.cases > 0)
    }

    fn backend_and_runtime(&self) -> Option<String> {
        Some(match (self.backend.as_deref()?, &self.runtime) {
            ("cpu", _) => "cpu (no GPU)".to_owned(),
            (backend, Some(version)) => format!("{backend} {version}"),
            (backend, None) => backend.to_owned(),
        })
    }

    fn counted_devices(&self) -> Vec<String> {
        let kinds = self.devices.chunk_by(|one, next| one.name == next.name);
        kinds.map(|all| format!("{} x {} ({})", all.len(), all[0].name, all[0].arch)).collect()
    }
}

impl Case {
    pub fn new(result: &CaseResult, run: &Run, machine: Option<&Machine>) -> Self {
        let (status, sources) = (result.status(), Sources(&result.info.files));
        let shows_plan = result.is_red() || matches!(status, Status::Flaky | Status::Xfail);
        Self {
            id: result.info.id.clone(),
            status,
            backend: run.backend.clone(),
            pool: run.pool.clone(),
            run: 0,
            seconds: result.elapsed.as_secs_f64(),
            steps_seconds: result.last_attempt.steps_took.map(|took| took.as_secs_f64()),
            attempts: result.attempts,
            file: result.info.path.as_ref().map(|path| path.to_string_lossy().into_owned()),
            description: result.info.description.clone(),
            tags: result.info.tags.clone(),
            devices: result.last_attempt.ordinals.len(),
            gpus: machine
                .filter(|it| !it.is_cpu())
                .map(|_| result.last_attempt.ordinals.clone())
                .unwrap_or_default(),
            shared_gpu: machine.is_some_and(|machine| result.shares_a_gpu(machine)),
            artifacts: result
                .artifacts
                .as_ref()
                .map(|folder| folder.to_string_lossy().into_owned()),
            rerun: result.rerun.clone(),
            diagnostics: result
                .diagnostics
                .iter()
                .map(|it| Finding::in_files(it, sources))
                .collect(),
            plan: shows_plan
                .then(|| PlanRecord::of(result))
                .flatten()
                .filter(|plan| !plan.steps.is_empty()),
        }
    }

    /// Whether it keeps the run from passing.
    pub fn is_red(&self) -> bool {
        self.status.is_red(self.errors().next().is_some())
    }

    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.diagnostics.iter().filter(|finding| finding.is_error())
    }

    /// The finding that best says why it has its status.
    pub fn reason(&self) -> Option<&Finding> {
        let decides = |it: &&Finding| it.status() == self.status;
        let mut all = self.errors().chain(&self.diagnostics);
        all.find(decides).filter(|_| self.status != Status::Pass)
    }

    /// All its findings, and how to run it again.
    pub fn full_text(&self) -> String {
        let findings = self.diagnostics.iter().map(Finding::full_text);
        let files = self.artifacts.iter().map(|folder| format!("files: {folder}"));
        let rerun = self.rerun.iter().map(|command| format!("rerun: {command}"));
        Vec::from_iter(findings.chain(files).chain(rerun)).join("\n\n")
    }
}

impl Finding {
    pub fn new(diagnostic: &Diagnostic) -> Self {
        Self::in_files(diagnostic, Sources(&[]))
    }

    fn in_files(diagnostic: &Diagnostic, sources: Sources) -> Self {
        Self {
            code: diagnostic.code.to_string(),
            severity: diagnostic.severity,
            message: plain(diagnostic, sources),
            file: diagnostic.span.as_ref().map(|span| span.file.to_string_lossy().into_owned()),
            line: diagnostic.span.as_ref().map(|span| sources.line(span)),
        }
    }

    /// `None` for a code from a later release, which the report keeps as text.
    pub fn code(&self) -> Option<Code> {
        Code::named(&self.code)
    }

    pub fn is(&self, code: Code) -> bool {
        self.code() == Some(code)
    }

    pub fn status(&self) -> Status {
        let unknown = if self.is_error() { Status::Fail } else { Status::Pass };
        self.code().map_or(unknown, |code| code.status(self.severity))
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn headline(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    pub fn full_text(&self) -> String {
        let place =
            self.file.as_ref().zip(self.line).map(|(file, line)| format!("{file}:{line}: "));
        format!("{}{}\n{}", place.unwrap_or_default(), self.code, self.message)
    }
}
