//! The types of the JSON report, from which every other format of report is made.

use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RestrictFormats;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Summary;
use super::plan_record::PlanRecord;
use super::render::plain;
use super::sources::Sources;
use crate::diagnostic::{Code, Diagnostic, Exit, Family, Severity, Status};
use crate::scenario::Machine;
use crate::suite::{Shard, Suite};
use crate::supervisor::CaseResult;
use crate::target::BackendKind;

pub const VERSION: u32 = 1;

/// What `hipscen run --json` writes. Later releases may add fields.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "hipscen report")]
pub struct Report {
    /// The format's version.
    #[schemars(extend("const" = VERSION))]
    pub version: u32,
    /// The release that wrote the report.
    pub hipscen: String,
    /// One run, unless reports have been merged.
    pub runs: Vec<Run>,
    /// The findings that are about a run, and not about one case.
    pub diagnostics: Vec<Finding>,
    /// Each case's result in each pool.
    pub cases: Vec<Case>,
}

/// One `hipscen run`.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// The name of the kind of machine.
    pub pool: String,
    /// The part of the suite that the run took.
    pub shard: Option<Shard>,
    /// The whole suite, which is the same for all of its shards.
    pub suite: Option<SuiteId>,
    /// The machine's name.
    pub host: Option<String>,
    /// When the run began, in RFC 3339.
    pub started: Option<String>,
    /// How long the run took.
    pub seconds: f64,
    /// The backend's name, such as hip.
    pub backend: Option<String>,
    /// The runtime's version.
    pub runtime: Option<String>,
    /// The driver's version.
    pub driver: Option<String>,
    /// The name and version of each compiler that was used.
    pub compilers: Vec<String>,
    /// The devices that the run could use.
    pub devices: Vec<Device>,
    /// Whether the run had --no-guards.
    pub no_guards: bool,
    /// Whether the run had --sanitize.
    pub sanitize: bool,
    /// Whether the run had --allow-empty.
    pub allow_empty: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SuiteId {
    /// The number of cases, over all shards.
    pub cases: usize,
    /// A hash of the cases' ids, and of the settings.
    pub digest: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Device {
    /// The name that the runtime gives.
    pub name: String,
    /// The architecture, such as gfx942 or sm_90.
    pub arch: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Case {
    /// The path of the case's spec from the suite's root, and the values of its axes.
    pub id: String,
    /// How the case ended.
    pub status: Status,
    /// The backend's name, such as hip.
    pub backend: Option<String>,
    /// The name of the kind of machine.
    pub pool: String,
    /// An index into the report's runs.
    pub run: usize,
    /// How long the case took in all.
    pub seconds: f64,
    /// The time from the first step's submission to the last step's completion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps_seconds: Option<f64>,
    /// How often the case was tried, retries and repeats included.
    pub attempts: usize,
    /// The path of the case's spec.
    pub file: Option<String>,
    /// The spec's description.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The spec's tags.
    pub tags: Vec<String>,
    /// How many logical devices the case used.
    pub devices: usize,
    /// The GPU under each logical device.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gpus: Vec<usize>,
    /// Whether two logical devices were the same GPU.
    pub shared_gpu: bool,
    /// The folder that keeps the case's files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifacts: Option<String>,
    /// A shell command that runs just this case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
    /// The case's findings.
    pub diagnostics: Vec<Finding>,
    /// The start of the case's plan, if the case went wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanRecord>,
}

/// A diagnostic, as plain text.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// A code such as hipscen::expect::mismatch, which stays the same between releases.
    pub code: String,
    /// Only an error keeps a run from passing.
    pub severity: Severity,
    /// What is wrong, and what to do.
    pub message: String,
    /// The file at fault.
    pub file: Option<String>,
    /// The line at fault, from 1.
    pub line: Option<usize>,
}

/// The text of the report's JSON Schema. The doc comments above are its descriptions.
pub fn schema() -> String {
    let settings = SchemaSettings::draft07().with_transform(RestrictFormats::default());
    let mut schema = settings.into_generator().into_root_schema_for::<Report>().to_value();
    // `Report` has no checksum field: `crate::output` appends one as it writes the file.
    let about = "Tells hipscen that the file is unedited, and so may be replaced.";
    schema["properties"]["checksum"] = json!({"description": about, "type": "string"});
    format!("{schema:#}\n")
}

/// A report's runs and cases for one pool, which is one kind of machine.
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

    /// The report of a run that has not begun. Each valid case has `reason` as its one diagnostic.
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

    /// The cases that reports list in full, failures first. Cancelled cases are only counted.
    pub fn failed_or_flaky(&self) -> Vec<&Case> {
        let is_listed = |case: &&Case| {
            case.fails_run() && case.status != Status::Cancelled || case.status == Status::Flaky
        };
        let mut cases = Vec::from_iter(self.cases.iter().filter(is_listed));
        cases.sort_by_key(|case| !case.fails_run());
        cases
    }

    /// The gravest of the pools' exit codes, so that a pool where nothing ran is not hidden.
    pub fn exit(&self) -> Exit {
        let exits = self.pools().into_values().map(|pool| {
            let mut summary = pool.summary();
            self.diagnostics.iter().for_each(|it| summary.add_problem(it.family(), it.severity));
            let is_lone_shard = pool.runs.len() == 1 && pool.runs[0].is_one_of_several_shards();
            summary.exit(is_lone_shard || pool.runs.iter().any(|run| run.allow_empty))
        });
        exits.max_by_key(|exit| exit.gravity()).unwrap_or(Exit::NothingRan)
    }
}

impl Pool<'_> {
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        for case in &self.cases {
            let families = Vec::from_iter(case.diagnostics.iter().filter_map(Finding::family));
            summary.add_case(case.status, case.fails_run(), &families);
        }
        summary
    }

    /// The runtime, devices, driver, compilers and flags of the pool's runs, each with a label.
    /// Where the runs differ, every value is given.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let distinct = |of: &dyn Fn(&Run) -> Vec<String>| {
            let values = IndexSet::<String>::from_iter(self.runs.iter().flat_map(|run| of(run)));
            Vec::from_iter(values).join("; ")
        };
        let mut facts = vec![
            ("runtime", distinct(&|run| Vec::from_iter(run.backend_and_runtime()))),
            ("devices", distinct(&Run::counted_devices)),
            ("driver", distinct(&|run| Vec::from_iter(run.driver.clone()))),
            ("compilers", distinct(&|run| run.compilers.clone())),
            ("options", distinct(&Run::flags)),
        ];
        facts.retain(|(_, value)| !value.is_empty());
        facts
    }
}

impl Run {
    /// Whether this run is one of several shards of a non-empty suite, and so may have no cases.
    fn is_one_of_several_shards(&self) -> bool {
        self.shard.is_some_and(|shard| shard.count > 1)
            && self.suite.as_ref().is_some_and(|suite| suite.cases > 0)
    }

    fn backend_and_runtime(&self) -> Option<String> {
        // The name is kept as text, since a later release's report may have another backend.
        let backend = self.backend.as_deref()?;
        Some(match &self.runtime {
            _ if backend.parse() == Ok(BackendKind::Cpu) => format!("{backend} (no GPU)"),
            Some(version) => format!("{backend} {version}"),
            None => backend.to_owned(),
        })
    }

    /// The flags that change what the run's cases test.
    fn flags(&self) -> Vec<String> {
        let flags = [("--no-guards", self.no_guards), ("--sanitize", self.sanitize)];
        flags.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()).collect()
    }

    fn counted_devices(&self) -> Vec<String> {
        let kinds = self.devices.chunk_by(|one, next| one.name == next.name);
        kinds.map(|all| format!("{} x {} ({})", all.len(), all[0].name, all[0].arch)).collect()
    }
}

impl Case {
    pub fn new(result: &CaseResult, run: &Run, machine: Option<&Machine>) -> Self {
        let CaseResult { info, last_attempt, diagnostics, .. } = result;
        let (status, sources) = (result.status(), Sources(&info.files));
        let shows_plan = result.fails_run() || status == Status::Flaky || status == Status::Xfail;
        let plan = shows_plan.then(|| PlanRecord::of(result)).flatten();
        let has_gpus = machine.is_some_and(|machine| !machine.is_cpu());
        Self {
            id: info.id.clone(),
            status,
            backend: run.backend.clone(),
            pool: run.pool.clone(),
            run: 0,
            seconds: result.elapsed.as_secs_f64(),
            steps_seconds: last_attempt.steps_took.map(|took| took.as_secs_f64()),
            attempts: result.attempts,
            file: info.path.as_ref().map(|path| path.to_string_lossy().into_owned()),
            description: info.description.clone(),
            tags: info.tags.clone(),
            devices: last_attempt.ordinals.len(),
            gpus: if has_gpus { last_attempt.ordinals.clone() } else { Vec::new() },
            shared_gpu: machine.is_some_and(|machine| result.shares_a_gpu(machine)),
            artifacts: result.artifacts.as_ref().map(|it| it.to_string_lossy().into_owned()),
            rerun: result.rerun.clone(),
            diagnostics: diagnostics.iter().map(|it| Finding::in_files(it, sources)).collect(),
            plan: plan.filter(|plan| !plan.steps.is_empty()),
        }
    }

    /// Whether the case keeps the run from passing.
    pub fn fails_run(&self) -> bool {
        self.status.fails_run(self.errors().next().is_some())
    }

    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.diagnostics.iter().filter(|finding| finding.is_error())
    }

    /// The finding that best explains the case's status.
    pub fn reason(&self) -> Option<&Finding> {
        let decides = |it: &&Finding| it.status() == self.status;
        let mut all = self.errors().chain(&self.diagnostics);
        all.find(decides).filter(|_| self.status != Status::Pass)
    }

    /// The case's findings, its folder, and the command that runs it again.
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

    /// The parsed code, or `None` if it is from a later release and so unknown to this one.
    pub fn code(&self) -> Option<Code> {
        Code::named(&self.code)
    }

    pub fn family(&self) -> Option<Family> {
        Family::of_name(&self.code)
    }

    pub fn is(&self, code: Code) -> bool {
        self.code() == Some(code)
    }

    pub fn status(&self) -> Status {
        let unknown = self.family().map_or(Status::Fail, Family::status).at(self.severity);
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
