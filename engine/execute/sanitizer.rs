//! A sanitizer's findings, as diagnostics that point at their launches and their kernels' lines.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use indexmap::IndexMap;

use super::session::Session;
use crate::device::{Backend, Bug, Error, ErrorKind, Finding, Line};
use crate::diagnostic::Code;
use crate::diagnostic::Family;
use crate::diagnostic::{Diagnostic, Span};
use crate::os::lock;
use crate::plan::Plan;
use crate::protocol::allows;

/// More would bury the first, which most often cause the rest.
const MAX_SHOWN: usize = 20;

/// Findings are held back while their repeats are counted, but must not be lost to a timeout.
const HOLD: Duration = Duration::from_secs(3);

/// What the repeats of a finding share, whichever their launches.
pub type Shown = HashSet<(Bug, Vec<Line>)>;

/// The tags of the copies of each `each` launch, which nothing orders.
pub fn peers(plan: &Plan) -> Vec<Range<usize>> {
    let mut next = 0;
    let copies = plan.scenario.actions.chunk_by(|_, later| later.joins_previous);
    let tags = copies.map(|copies| {
        next += copies.len();
        next - copies.len()..next
    });
    tags.filter(|tags| tags.len() > 1).collect()
}

impl<B: Backend> Session<'_, B> {
    /// Reports what is found until the steps are `over`, and the thread is woken.
    pub fn relay_findings(&self, over: &AtomicBool) {
        loop {
            std::thread::park_timeout(HOLD);
            if over.load(Relaxed) {
                return;
            }
            self.report_findings("at least ");
        }
    }

    /// Reports what has been found since last time.
    pub fn sanitize(&self) {
        self.report_findings("");
    }

    /// The same for a case that `ending` ends. A finding takes the place of the fault that it is.
    pub fn sanitize_ending(&self, ending: Option<Diagnostic>) -> Option<Diagnostic> {
        let mut shown = lock(&self.shown);
        let is_fault = ending.as_ref().is_some_and(|ending| ending.code.family() == Family::Device);
        let mut diagnostics = self.take_findings(&mut shown, "");
        let cause = diagnostics.iter().position(|&(_, has_stopped)| has_stopped && is_fault);
        let cause = cause.map(|at| diagnostics.remove(at).0);
        diagnostics.into_iter().for_each(|(diagnostic, _)| self.uplink.report(diagnostic));
        cause.or(ending)
    }

    fn report_findings(&self, roughly: &str) {
        // Whoever concludes the case must not overtake findings that another thread has taken.
        let mut shown = lock(&self.shown);
        let diagnostics = self.take_findings(&mut shown, roughly);
        diagnostics.into_iter().for_each(|(diagnostic, _)| self.uplink.report(diagnostic));
    }

    /// Each with whether it has stopped a kernel.
    fn take_findings(&self, shown: &mut Shown, roughly: &str) -> Vec<(Diagnostic, bool)> {
        let findings = self.backend.take_findings();
        let mut folded = IndexMap::<_, Finding>::new();
        for finding in findings.into_iter().filter(|finding| !self.is_expected(finding)) {
            let mut lines = Vec::from_iter(finding.lines.iter().map(|(line, _)| line.clone()));
            lines.sort();
            (folded.entry((finding.bug, lines)))
                .and_modify(|first| {
                    first.count += finding.count;
                    first.has_stopped |= finding.has_stopped;
                })
                .or_insert(finding);
        }
        // A race often leaves a read unwritten too, and is the thing to mend.
        folded.sort_by_key(|(bug, _), _| *bug == Bug::Uninitialised);
        folded.retain(|key, finding| {
            (shown.len() < MAX_SHOWN || finding.has_stopped) && shown.insert(key.clone())
        });
        folded
            .values()
            .map(|finding| (self.diagnose(finding, roughly), finding.has_stopped))
            .collect()
    }

    /// Whether its step says that it may end in a memory fault, which is what this would be.
    fn is_expected(&self, finding: &Finding) -> bool {
        let outcomes =
            self.plan.scenario.actions.get(finding.tag).and_then(|step| step.outcomes.as_ref());
        let fault = Error::new(ErrorKind::MemoryFault, "");
        finding.bug.may_fault() && outcomes.is_some_and(|outcomes| allows(outcomes, Some(&fault)))
    }

    fn diagnose(&self, finding: &Finding, roughly: &str) -> Diagnostic {
        let Finding { bug, message, lines, tag, other_tag, count, .. } = finding;
        let (code, help) = code_and_help(*bug);
        let repeats = if *count > 1 { format!(" ({roughly}{count} times)") } else { String::new() };
        let message = format!("{message}{repeats}");
        let site = self.progress.site_of.get(*tag);
        let blamed = site.and_then(|&site| self.sites.blame(code, &message, &[site]));
        let mut diagnostic = blamed.unwrap_or_else(|| Diagnostic::error(code, message)).help(help);
        let other = other_tag.and_then(|tag| self.plan.scenario.actions.get(tag));
        if let Some(other) = other.filter(|other| diagnostic.span.as_ref() != Some(&other.span)) {
            diagnostic = diagnostic.related(&other.span, "the other launch");
        }
        let spans = lines.iter().filter_map(|(line, label)| Some((span_of(line)?, label)));
        spans.fold(diagnostic, |diagnostic, (span, label)| diagnostic.related(&span, label))
    }
}

/// Without its indentation.
fn span_of(line: &Line) -> Option<Span> {
    let bytes = std::fs::read(&line.file).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = text.split_inclusive('\n');
    let start: usize = lines.by_ref().take(line.number as usize - 1).map(str::len).sum();
    let own = lines.next()?.trim_end();
    Some(Span::new(&line.file, start + own.len() - own.trim_start().len()..start + own.len()))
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
