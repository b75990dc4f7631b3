//! The executor: runs a plan on its devices, and judges the results.
//!
//! [`execute`] builds these parts in order, and each borrows only earlier ones: [`Progress`],
//! [`Resources`], [`Sanitizer`], [`Checker`], [`EarlyEnd`], [`Steps`] and [`Submitter`].
//!
//! A device's error ends the case and the process, from whichever thread meets it. So no thread is
//! left waiting for another, and a step's error never leads to teardown on a broken device.

mod artifacts;
mod buffers;
mod checker;
mod contents;
mod counters;
mod device_work;
mod diagnostics;
mod early_end;
mod graphs;
mod modules;
mod perform;
mod probe;
mod profiles;
mod program_output;
mod programs;
mod progress;
mod resources;
mod sanitizer;
mod save;
mod snapshots;
mod staging;
mod store;
mod streams;
mod submit;
mod supervisor_link;
mod timers;
mod trace;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use diagnostics::{Fallible, device_failure, span_of_line, system_failure};
pub use probe::probe;
pub use program_output::MergedOutput;
pub use programs::Programs;
pub use save::expected_file;
pub use supervisor_link::SupervisorLink;

use self::buffers::Buffers;
use self::checker::Checker;
use self::early_end::EarlyEnd;
use self::perform::Steps;
use self::progress::Progress;
use self::resources::Resources;
use self::sanitizer::Sanitizer;
use self::submit::Submitter;
use crate::device::{Backend, Error};
use crate::module::Image;
use crate::plan::Plan;
use crate::protocol::{CaseManifest, Ending, Job, Message, Sites};
use crate::scenario::TextSource;

/// The logical devices that a case uses, by index.
type Devices<D> = BTreeMap<usize, D>;

/// A case that has been compiled and planned, with the backend to run it on.
pub struct PlannedCase<'a, B> {
    pub job: &'a Job,
    pub plan: &'a Plan,
    /// The code of each of the scenario's units: a module as compiled for one kind of device.
    pub images: &'a [Arc<Image>],
    pub programs: &'a Programs<'a>,
    pub backend: &'a B,
    pub link: &'static SupervisorLink,
}

/// Runs the case and reports its findings. It returns only if no error ends the case early.
pub fn execute<B: Backend>(case: &PlannedCase<B>) -> Ending {
    let PlannedCase { job, plan, images, backend, link, .. } = *case;
    let scenario = &plan.scenario;
    let used: BTreeSet<usize> = (scenario.buffers.iter().map(|buffer| buffer.device))
        .chain(scenario.actions.iter().map(|action| action.device))
        .chain(scenario.loads.iter().map(|load| load.device))
        .collect();
    let (sites, site_of) = Sites::of(plan);
    link.send(&Message::CaseManifest(Box::new(manifest(plan, &used, &sites, &site_of))));
    if !job.options.no_guards && plan.may_read_unwritten(images) {
        link.send(&Message::Unconfirmed(Default::default()));
    }
    backend.set_unwritten_byte(job.variation.filler.byte());

    link.stage("setting up buffers and modules", None);
    if !job.options.sanitize {
        backend.stop_sanitizing();
    } else if let Err(error) = backend.sanitize(sanitizer::unordered_launches(scenario)) {
        link.abandon(Some(device_failure(&error, "starting the sanitizer", None)));
    }
    // Locals drop in reverse, so the submitter's graphs go first, then resources, then devices.
    let open = |device| Ok((device, backend.open(scenario.ordinals[device])?));
    let devices: Result<Devices<_>, Error> = used.into_iter().map(open).collect();
    let devices =
        link.or_abandon(devices.map_err(|e| device_failure(&e, "opening a device", None)));
    let progress = &link.or_abandon(Progress::new(plan, &link.in_flight, sites, site_of));
    let resources = &link.or_abandon(Resources::create(case, &devices, &progress.markers));
    let sanitizer = &Sanitizer::new(case, progress);
    let checker = &Checker::new(case, resources, progress, sanitizer);
    let end = &EarlyEnd { case, resources, progress, sanitizer, checker };
    let submitter = Submitter::new(Steps { case, resources, progress, checker, end });

    link.stage("running its steps", None);
    link.send(&Message::StepsTook(submitter.run(sanitizer)));
    link.stage("checking its results", None);
    checker.check_at_end();

    link.stage("releasing its buffers and modules", None);
    // The buffers are not freed if a `call` step runs at exit, since it may be passed a buffer.
    if scenario.exit_calls().next().is_none() {
        let freed = resources.buffers.free_all();
        link.or_abandon(freed.map_err(|error| device_failure(&error, "freeing the buffers", None)));
    }
    Ending::Complete { spent: submitter.has_met_an_error() }
}

/// What the main process needs to finish judging the case, even if this worker process dies.
fn manifest(plan: &Plan, used: &BTreeSet<usize>, sites: &Sites, site_of: &[usize]) -> CaseManifest {
    let scenario = &plan.scenario;
    let texts = scenario.checks.iter().enumerate().filter_map(|(at, check)| {
        let text = check.text()?;
        let is_for_supervisor =
            matches!(text.source.value, TextSource::Output(_) | TextSource::File(_));
        is_for_supervisor.then(|| (at, text.clone()))
    });
    let last_failing = scenario.actions.iter().rposition(|action| action.outcomes.is_some());
    let last_failure = last_failing.and_then(|at| {
        // After an abort only the site (the spec's step, on one device) is known. So the abort can
        // count as this action's expected failure only if no earlier iteration has the same site.
        let is_last =
            scenario.needs_a_device_after(at).is_none() && !site_of[..at].contains(&site_of[at]);
        Some((site_of[at], scenario.actions[at].outcomes.as_ref().filter(|_| is_last)?.to_vec()))
    });
    CaseManifest {
        ordinals: used.iter().map(|&device| scenario.ordinals[device]).collect(),
        sites: sites.clone(),
        texts: texts.collect(),
        exit_calls: scenario.exit_calls().count(),
        last_failure,
    }
}
