//! Decides when a running case's results are judged, and reports the findings.

use std::path::Path;
use std::sync::Mutex;

use rustix::stdio::{stderr, stdout};

use super::counters::{self, Counts};
use super::store::CaseStore;
use super::{
    Fallible, PlannedCase, Progress, Resources, Sanitizer, artifacts, save, snapshots,
    system_failure, trace,
};
use crate::check::Judge;
use crate::device::Backend;
use crate::os::lock;
use crate::protocol::{Blessing, Message, texts};
use crate::scenario::{BufferId, Region};

pub struct Checker<'a, B: Backend> {
    case: &'a PlannedCase<'a, B>,
    resources: &'a Resources<'a, B::Device>,
    progress: &'a Progress<'a>,
    sanitizer: &'a Sanitizer<'a, B>,
    pub judge: Judge<'a>,
    /// The coverage counts as they were at the last [`Self::check_implicit`].
    counts: Mutex<Counts>,
}

impl<'a, B: Backend> Checker<'a, B> {
    pub fn new(
        case: &'a PlannedCase<B>,
        resources: &'a Resources<B::Device>,
        progress: &'a Progress,
        sanitizer: &'a Sanitizer<B>,
    ) -> Self {
        let judge = Judge::new(case.plan, &case.job.variation.candidates);
        Self { case, resources, progress, sanitizer, judge, counts: Mutex::default() }
    }

    pub fn store(&self) -> CaseStore<'a, B::Device> {
        let (resources, progress, variation) =
            (self.resources, self.progress, &self.case.job.variation);
        CaseStore { resources, progress, variation, counts: Default::default() }
    }

    /// Judges all that is due once the steps are complete.
    pub fn check_at_end(&self) {
        self.check_implicit();
        let store = CaseStore { counts: Ok(self.send_measurements()).into(), ..self.store() };
        let checks = self.case.plan.scenario.checks.iter().enumerate();
        checks.filter(|(_, it)| it.after.is_none()).for_each(|(at, _)| self.check(at, &store));
    }

    /// Judges a check that has an `after`, between steps. The main process judges stdout and
    /// stderr, so for a check of text this sends it how much has been printed so far.
    pub fn check_between_steps(&self, check: usize) -> Fallible {
        let Some(text) = self.case.plan.scenario.checks[check].text() else {
            self.check(check, &self.store());
            return Ok(());
        };
        self.case.link.report_all(texts::judge_file(text));
        let status = |output| rustix::fs::fstat(output).map_err(|e| system_failure(&e.into()));
        let lengths = [status(stdout())?, status(stderr())?].map(|it| it.st_size.cast_unsigned());
        self.case.link.send(&Message::TextCheckDue { check, lengths });
        Ok(())
    }

    fn check(&self, index: usize, store: &CaseStore<B::Device>) {
        let PlannedCase { job, plan, link, .. } = *self.case;
        let check = &plan.scenario.checks[index];
        // A rerun with another filler (the contents of unwritten memory) skips checks of time: they
        // do not depend on the filler, and each rerun could be slow by chance.
        if job.variation.is_repeated && check.checks_only_times() {
            return;
        }
        let mut verdict = self.judge.check(index, store);
        if let (Some(Blessing::Propose), Some(file)) = (&job.variation.blessing, check.snapshot()) {
            verdict = snapshots::propose(verdict, file, store, link);
        }
        self.send_unconfirmed();
        let Err(finding) = verdict else { return };
        link.report(finding);
        if let Some(folder) = &job.mismatch_folder {
            link.report_all(artifacts::keep(folder, check, &plan.scenario, &self.judge, store));
        }
    }

    /// Does a `save` step, unless the region has an element that nothing wrote.
    pub fn save(&self, action: usize, region: &Region, path: &Path) -> Fallible {
        let store = self.store();
        self.judge.unwritten.check_saved(action, region, &store)?;
        self.send_unconfirmed();
        save::save_step(self.case, action, region, path, &store)
    }

    /// Asks for a run with another filler, if a result may come from memory that nothing wrote.
    fn send_unconfirmed(&self) {
        if let Some(candidates) = self.judge.unwritten.take_unconfirmed() {
            self.case.link.send(&Message::Unconfirmed(candidates));
        }
    }

    /// Judges what no step may change: the guard bytes around a buffer, and an input's contents.
    pub fn check_unchanged(&self, id: BufferId) {
        let (buffers, buffer) = (&self.resources.buffers, &self.case.plan.scenario.buffers[id]);
        if !buffers.exists(id) || buffer.parent().is_some() {
            return;
        }
        let overruns = buffers.check_guards(id).into_iter();
        self.case.link.report_all(overruns.map(|overrun| self.judge.blame_writer(overrun, id)));
        let changed = |member| self.judge.check_input(member, &self.store()).err();
        self.case.link.report_all(buffer.fields().chain([id]).filter_map(changed));
    }

    /// Makes the checks that every case gets, and reads counters and timers. Devices must be idle.
    pub fn check_implicit(&self) {
        let PlannedCase { job, plan, backend, link, .. } = *self.case;
        self.sanitizer.report(None);
        (0..plan.scenario.buffers.len()).for_each(|buffer| self.check_unchanged(buffer));
        backend.flush_output();
        link.or_abandon(self.resources.modules.confirm_output());
        *lock(&self.counts) = link.or_abandon(counters::read(self.resources, self.progress));
        if job.options.trace {
            trace::read_timers(plan, &self.resources.timers, self.progress);
        }
    }

    /// Sends the trace and coverage that [`Self::check_implicit`] last read. Call it only once.
    pub fn send_measurements(&self) -> Counts {
        if self.case.job.options.trace {
            trace::send_timeline(self.case.plan, &self.resources.timers, self.case.link);
        }
        let counts = std::mem::take(&mut *lock(&self.counts));
        counters::publish(self.case, &counts);
        counts
    }
}
