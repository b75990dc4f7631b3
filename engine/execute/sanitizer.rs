//! `--sanitize`: reports the backend's findings, pointing at their launches and source lines.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use indexmap::IndexMap;

use super::{PlannedCase, Progress, span_of_line};
use crate::device::{Backend, Bug, Error, ErrorKind, Finding, Line};
use crate::diagnostic::{Code, Diagnostic, Family};
use crate::os::lock;
use crate::protocol::allows;
use crate::scenario::Scenario;

/// The most findings to report. More would bury the first ones, which most often cause the rest.
const MAX_SHOWN: usize = 20;
/// Findings wait this long so that repeats can be counted, but no longer, lest a timeout lose them.
const REPORT_INTERVAL: Duration = Duration::from_secs(3);

/// The findings reported so far. Two count as one if they have the same bug and source lines.
type Shown = HashSet<(Bug, Vec<Line>)>;

/// For each launch with `device = "each"`, the tags (action indices) of its copies, which may race.
pub fn unordered_launches(scenario: &Scenario) -> Vec<Range<usize>> {
    let mut next = 0;
    let copies = scenario.actions.chunk_by(|_, later| later.joins_previous);
    let tags = copies.map(|copies| {
        next += copies.len();
        next - copies.len()..next
    });
    tags.filter(|tags| tags.len() > 1).collect()
}

pub struct Sanitizer<'a, B> {
    case: &'a PlannedCase<'a, B>,
    progress: &'a Progress<'a>,
    /// Locked until the findings taken are sent, so that no thread can end the case in between.
    shown: Mutex<Shown>,
}

impl<'a, B: Backend> Sanitizer<'a, B> {
    pub fn new(case: &'a PlannedCase<B>, progress: &'a Progress) -> Self {
        Self { case, progress, shown: Mutex::default() }
    }

    /// Reports new findings at intervals, until `over` is set and this thread is unparked.
    pub fn report_until(&self, over: &AtomicBool) {
        std::thread::park_timeout(REPORT_INTERVAL);
        while !over.load(Relaxed) {
            self.report_new(None, "at least ");
            std::thread::park_timeout(REPORT_INTERVAL);
        }
    }

    /// Reports new findings, and returns the diagnostic that the case should end with, if any.
    /// If `ending` is a device's fault, the finding that stopped the kernel takes its place.
    pub fn report(&self, ending: Option<Diagnostic>) -> Option<Diagnostic> {
        self.report_new(ending, "")
    }

    /// As [`Self::report`]. `roughly` prefixes each count of repeats, which grows as kernels run.
    fn report_new(&self, ending: Option<Diagnostic>, roughly: &str) -> Option<Diagnostic> {
        let mut shown = lock(&self.shown);
        let mut findings = self.take_new(&mut shown);
        let is_fault = ending.as_ref().is_some_and(|ending| ending.code.family() == Family::Device);
        let cause = findings.iter().position(|finding| finding.has_stopped && is_fault);
        let cause = cause.map(|at| self.diagnose(&findings.remove(at), roughly));
        self.case.link.report_all(findings.iter().map(|finding| self.diagnose(finding, roughly)));
        cause.or(ending)
    }

    /// Takes the backend's findings, with repeats merged, and adds those it returns to `shown`.
    fn take_new(&self, shown: &mut Shown) -> Vec<Finding> {
        let findings = self.case.backend.take_findings();
        let mut merged = IndexMap::<_, Finding>::new();
        for finding in findings.into_iter().filter(|finding| !self.is_expected(finding)) {
            let mut lines = Vec::from_iter(finding.lines.iter().map(|(line, _)| line.clone()));
            lines.sort();
            (merged.entry((finding.bug, lines)))
                .and_modify(|first| {
                    first.count += finding.count;
                    first.has_stopped |= finding.has_stopped;
                })
                .or_insert(finding);
        }
        // Uninitialised reads go last, since they are often only a symptom of a race.
        merged.sort_by_key(|(bug, _), _| *bug == Bug::Uninitialised);
        merged.retain(|key, finding| {
            (shown.len() < MAX_SHOWN || finding.has_stopped) && shown.insert(key.clone())
        });
        merged.into_values().collect()
    }

    /// Whether the finding amounts to a memory fault, in a step whose `error` allows one.
    fn is_expected(&self, finding: &Finding) -> bool {
        let step = self.case.plan.scenario.actions.get(finding.tag);
        let outcomes = step.and_then(|step| step.outcomes.as_ref());
        let fault = Error::new(ErrorKind::MemoryFault, "");
        finding.bug.may_fault() && outcomes.is_some_and(|outcomes| allows(outcomes, Some(&fault)))
    }

    fn diagnose(&self, finding: &Finding, roughly: &str) -> Diagnostic {
        let Finding { bug, message, lines, tag, other_tag, count, .. } = finding;
        let (code, help) = code_and_help(*bug);
        let repeats = if *count > 1 { format!(" ({roughly}{count} times)") } else { String::new() };
        let message = format!("{message}{repeats}");
        let site = self.progress.site_of.get(*tag);
        let blamed = site.and_then(|&site| self.progress.sites.blame(code, &message, &[site]));
        let mut diagnostic = blamed.unwrap_or_else(|| Diagnostic::error(code, message)).help(help);
        let other = other_tag.and_then(|tag| self.case.plan.scenario.actions.get(tag));
        if let Some(other) = other.filter(|other| diagnostic.span.as_ref() != Some(&other.span)) {
            diagnostic = diagnostic.related(&other.span, "the other launch");
        }
        let spans = lines.iter().filter_map(|(Line { file, number }, label)| {
            let bytes = std::fs::read(file).ok()?;
            Some((span_of_line(file, &String::from_utf8_lossy(&bytes), *number as usize)?, label))
        });
        spans.fold(diagnostic, |diagnostic, (span, label)| diagnostic.related(&span, label))
    }
}

fn code_and_help(bug: Bug) -> (Code, &'static str) {
    match bug {
        Bug::OutOfBounds => (Code::SanitizeOutOfBounds, "check the index against the length"),
        Bug::WildPointer => (
            Code::SanitizeWildPointer,
            "check where the pointer comes from; `extern __shared__` needs the launch's `shared`",
        ),
        Bug::UseAfterFree => (Code::SanitizeUseAfterFree, "free it only after its last use"),
        Bug::InvalidFree => {
            (Code::SanitizeInvalidFree, "free each block once, by the pointer that it came as")
        }
        Bug::Misaligned => {
            (Code::SanitizeMisaligned, "align the address, or access it by a narrower type")
        }
        Bug::Uninitialised => {
            (Code::SanitizeUninitialised, "write it first, or give its buffer an `init`")
        }
        Bug::Race => (
            Code::SanitizeRace,
            "put a barrier between the two, or a fence and an atomic, or make both atomic",
        ),
        Bug::DivergentBarrier => (
            Code::SanitizeDivergentBarrier,
            "every thread that has not returned must get to the same barrier",
        ),
        Bug::InactiveLane => (
            Code::SanitizeInactiveLane,
            "check the mask and the width, and that `--warp-size` is what the kernel is written for",
        ),
    }
}
